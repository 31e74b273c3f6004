#!/usr/bin/env bash
# The system `dbn`, step by step. It writes EXP/predictions.tsv.
# usage: emotion_by_hand.sh TRAIN_DATA TEST_DATA EXP [--config FILE]
set -euo pipefail
. "$(dirname -- "$0")/../../path.sh"
train=$1 test=$2 exp=$3
shift 3

# Training.
02_make_mfcc.py "$@" "$train" "$exp/train/mfcc.scp"
02_join_mfcc.py "$@" "$train" "$exp/train/mfcc.scp" "$exp/train/feats.scp"
03_train_ubm.py "$@" "$exp/train" "$exp/final.dubm"
03_train_emotion_gmms.py "$@" "$train" "$exp/train" "$exp/gmms"
04_compute_posteriors.py "$exp/train" "$exp/final.dubm" "$exp/posteriors.scp"
04_compute_likelihoods.py "$exp/train" "$exp/gmms" "$exp/log_likelihoods.scp"
04_label_frames.py "$exp/log_likelihoods.scp" "$exp/emotions.scp"
05_pretrain_dbn.py "$@" "$exp/train" "$exp/final.rbms"
06_finetune_dbn.py "$@" "$exp"/{train,final.rbms,final.dubm,posteriors.scp,emotions.scp} "$exp/final.dbn"
07_accumulate_stats.py "$@" "$exp/train" "$exp/final.dbn" "$exp/train/stats.scp"
08_train_extractor.py "$@" "$exp/train/stats.scp" "$exp/final.dubm" "$exp/final.ie"
08_extract_ivectors.py "$exp/train/stats.scp" "$exp/final.ie" "$exp/train/ivectors.scp"
09_train_svm.py "$@" "$train" "$exp/train/ivectors.scp" "$exp/final.svm"

# Applying the trained models, to this or any other data dir.
02_make_mfcc.py "$@" "$test" "$exp/test/mfcc.scp"
02_join_mfcc.py "$@" "$test" "$exp/test/mfcc.scp" "$exp/test/feats.scp"
07_accumulate_stats.py "$@" "$exp/test" "$exp/final.dbn" "$exp/test/stats.scp"
08_extract_ivectors.py "$exp/test/stats.scp" "$exp/final.ie" "$exp/test/ivectors.scp"
09_classify.py "$exp/test/ivectors.scp" "$exp/final.svm" "$exp/test/scores.scp"

# Setting the scores beside the references.
10_list_utterances.py "$test" "$exp/test/feats.scp" "$exp/items.tsv"
write_predictions.py "$exp/items.tsv" "$exp/test/scores.scp" "$exp/predictions.tsv"
