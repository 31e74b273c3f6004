#!/usr/bin/env bash
# The system `dbn_svm`, step by step. It writes EXP/predictions.tsv.
# usage: tone_by_hand.sh TRAIN_DATA TEST_DATA EXP [--config FILE]
set -euo pipefail
. "$(dirname -- "$0")/../../path.sh"
train=$1 test=$2 exp=$3
shift 3

# Training.
dir=$exp/train
02_make_mfcc_pitch.py "$@" "$train" "$dir/mfcc.scp" "$dir/pitch.scp"
03_label_tones.py "$@" "$train" "$dir/mfcc.scp" "$dir/labels.txt"
04_train_aligner.py "$@" "$train" "$dir"/{mfcc.scp,labels.txt} "$exp/final.hmm"
04_align.py --well-aligned "$dir/good.txt" "$dir"/{mfcc.scp,labels.txt} "$exp/final.hmm" "$dir"/{spans,ali}.scp
05_make_prosodic_features.py "$dir"/{mfcc,pitch,spans}.scp "$dir/prosody.scp"
06_train_articulation.py "$@" --half 0 "$train" "$dir"/{mfcc.scp,good.txt,ali.scp} "$exp/final.hmm" "$exp/half0.mlps"
06_train_articulation.py "$@" --half 1 "$train" "$dir"/{mfcc.scp,good.txt,ali.scp} "$exp/final.hmm" "$exp/half1.mlps"
06_make_articulatory_features.py "$dir"/{mfcc,spans}.scp "$exp"/{final.hmm,half0.mlps,half1.mlps} "$dir/articulation.scp"
syllables=("$train" "$dir"/{good.txt,prosody.scp,articulation.scp})
07_train_dbn.py "$@" "${syllables[@]}" "$exp/final.dbn"
07_train_dbn.py "$@" --hold-out "${syllables[@]}" "$exp/calibration.dbn"
08_train_svm.py "$@" --dbn "$exp/final.dbn" --calibration-dbn "$exp/calibration.dbn" "${syllables[@]}" "$exp/final.svm"

# Applying the trained models, to this or any other data dir.
dir=$exp/test
02_make_mfcc_pitch.py "$@" "$test" "$dir/mfcc.scp" "$dir/pitch.scp"
03_label_tones.py "$@" "$test" "$dir/mfcc.scp" "$dir/labels.txt"
04_align.py "$dir"/{mfcc.scp,labels.txt} "$exp/final.hmm" "$dir"/{spans,ali}.scp
05_make_prosodic_features.py "$dir"/{mfcc,pitch,spans}.scp "$dir/prosody.scp"
06_make_articulatory_features.py "$dir"/{mfcc,spans}.scp "$exp"/{final.hmm,half0.mlps,half1.mlps} "$dir/articulation.scp"
08_classify.py "$dir"/{prosody,articulation}.scp "$exp/final.svm" "$dir/scores.scp"

# Setting the scores beside the references.
09_list_syllables.py "$test" "$dir/labels.txt" "$exp/items.tsv"
write_predictions.py "$exp/items.tsv" "$dir/scores.scp" "$exp/predictions.tsv"
