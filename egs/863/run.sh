#!/usr/bin/env bash
# DBN-SVM tone recognition on the 863 corpus, which is licensed: Chao et al.'s own experiment.
# Copies differ in layout, so say with --prompts and --pattern how yours is arranged.

set -euo pipefail
. "$(dirname -- "$0")/path.sh"
. "$(dirname -- "$0")/cmd.sh"
. stage_list.sh

paper tone

# Each line is a program with its own --help; what it writes comes last. Paths count from --work.
# A line runs for each {fold}, {system} and so on that is needed. A {split} is a fold without its
# seed, {part} is train or test, and a plural such as {folds} is all of them. {--corpus} passes on
# that option of this script.

train=data/folds/{split}/train
mfcc=exp/mfcc/{split}
pitch=exp/pitch/{split}

# What the paper takes for granted: each syllable's tone, and its place in time.
stage 1 01_prepare_tones.py {--corpus} {--test-corpus} {--folds} {--local} {--local-options} data exp

stage 2 make_shards.py data/all data/shards
stage 2 02_make_mfcc_pitch.py data/shards/{shard} exp/mfcc/shards/{shard}.scp exp/pitch/shards/{shard}.scp
stage 2 join_shards.py exp/{stream}/shards/{shards}.scp exp/{stream}/feats.scp
stage 2 survey_audio.py exp/mfcc/feats.scp exp/utt2fold data exp/duplicates.tsv

stage 3 03_label_tones.py {--alignments} {--tier} --stretches exp/labels/stretches.scp \
  data/all exp/mfcc/feats.scp exp/labels/all.txt
stage 3 make_folds.py data/all exp/utt2fold exp/labels/all.txt data/folds exp/skipped.tsv
stage 3 filter_scp.py data/folds/{split}/{part} exp/labels/all.txt exp/labels/{split}/{part}.txt
stage 3 filter_scp.py data/folds/{split}/{part} exp/{stream}/feats.scp exp/{stream}/{split}/{part}.scp

ali=exp/align/{fold}
labels=$ali/well_aligned.txt # what aligns badly is not trained on, but it is scored
stage 4 04_train_aligner.py $train $mfcc/train.scp exp/labels/{split}/train.txt $ali/final.hmm
stage 4 04_align.py --stretches exp/labels/stretches.scp --well-aligned $labels \
  $mfcc/train.scp exp/labels/{split}/train.txt $ali/final.hmm $ali/spans_train.scp $ali/ali_train.scp
stage 4 04_align.py --stretches exp/labels/stretches.scp --check-text \
  $mfcc/test.scp exp/labels/{split}/test.txt $ali/final.hmm $ali/spans_test.scp $ali/ali_test.scp
stage 4 04_annotate.py --spans exp/align/{folds}/spans_test.scp --spans exp/align/{first_fold}/spans_train.scp \
  --ali exp/align/{folds}/ali_test.scp --ali exp/align/{first_fold}/ali_train.scp exp/labels/all.txt exp/align

# The raw features, section 2: Table 1, and two cascaded MLPs for each half of the speakers.
prosody=exp/prosody/{fold}
articulation=exp/articulation/{fold}
stage 5 05_make_prosodic_features.py $mfcc/{part}.scp $pitch/{part}.scp $ali/spans_{part}.scp $prosody/{part}.scp
stage 6 06_train_articulation.py --half {h} $train $mfcc/train.scp $labels $ali/ali_train.scp \
  $ali/final.hmm $articulation/half{h}.mlps
stage 6 06_make_articulatory_features.py $mfcc/{part}.scp $ali/spans_{part}.scp $ali/final.hmm \
  $articulation/half0.mlps $articulation/half1.mlps $articulation/{part}.scp

# Figure 3's three classifiers, sections 3 and 4.2. The DBN is 61-60-50-50-50, eqs. 1 to 11.
both=("$prosody/train.scp" "$articulation/train.scp")
both_test=("$prosody/test.scp" "$articulation/test.scp")
p=exp/p_svm/{fold} pa=exp/pa_svm/{fold} dbn=exp/dbn_svm/{fold}
stage 8 08_train_svm.py $train $labels $prosody/train.scp $p/final.svm
stage 8 08_classify.py $prosody/test.scp $p/final.svm $p/scores.scp
stage 10 10_pack.py $ali/final.hmm $p/final.svm $p/final.recogniser

stage 8 08_train_svm.py $train $labels "${both[@]}" $pa/final.svm
stage 8 08_classify.py "${both_test[@]}" $pa/final.svm $pa/scores.scp
stage 10 10_pack.py --mlps $articulation/half0.mlps $ali/final.hmm $pa/final.svm $pa/final.recogniser

stage 7 07_train_dbn.py $train $labels "${both[@]}" $dbn/final.dbn
stage 7 07_train_dbn.py --hold-out $train $labels "${both[@]}" $dbn/calibration.dbn
stage 8 08_train_svm.py --dbn $dbn/final.dbn --calibration-dbn $dbn/calibration.dbn \
  $train $labels "${both[@]}" $dbn/final.svm
stage 8 08_classify.py "${both_test[@]}" $dbn/final.svm $dbn/scores.scp
stage 10 10_pack.py --mlps $articulation/half0.mlps $ali/final.hmm $dbn/final.svm $dbn/final.recogniser

# Beyond the paper: `best`, networks over each syllable's contours.
best=exp/best/{fold}
stage 8 08_train_best.py $train $labels $mfcc/train.scp $pitch/train.scp $ali/spans_train.scp $best/final.net
stage 8 08_classify_best.py $mfcc/test.scp $pitch/test.scp $ali/spans_test.scp $best/final.net $best/scores.scp
stage 10 10_pack.py $ali/final.hmm $best/final.net $best/final.recogniser

# And `pretrained`: networks over a speech encoder's states.
encoded=exp/encoder/{fold} head=exp/pretrained/{fold}
stage 5 05_run_encoder.py data/folds/{split}/{part} $mfcc/{part}.scp $ali/spans_{part}.scp $encoded/{part}.scp
stage 8 08_train_pretrained.py $labels $encoded/train.scp $head/final.head
stage 8 08_classify_pretrained.py $mfcc/test.scp $ali/spans_test.scp $encoded/test.scp $head/final.head $head/scores.scp
stage 10 10_pack.py $ali/final.hmm $head/final.head $head/final.recogniser

# Each --vectors NAME=SCP: the paper's SVM on your own features, a row for each syllable.
dir=exp/{system}/{fold}
stage 8 08_train_svm.py --standardise $train $labels {vectors} $dir/final.svm
stage 8 08_classify.py --only data/folds/{split}/test {vectors} $dir/final.svm $dir/scores.scp

# Whatever leaves exp/NAME/{fold}/scores.scp is a system. A control, fusion, and Tables 2 to 6.
stage 9 09_guess_from_text.py exp/labels/{split}/train.txt exp/labels/{split}/test.txt \
  exp/commonest_tone/{fold}/scores.scp
stage 9 fuse_scores.py exp/{members}/{fold}/scores.scp $dir/scores.scp
stage 9 09_list_syllables.py --utt2fold exp/utt2fold --corpus exp/corpus.json --ctm exp/align/syllables.ctm \
  data/all exp/labels/{splits}/test.txt exp/items.tsv
stage 9 write_predictions.py --details exp/{system}/syllables{_seed}.tsv \
  exp/items.tsv exp/{system}/{folds}/scores.scp exp/{system}/predictions{_seed}.tsv
stage 9 09_plot_contours.py exp/pitch/{first_fold}/train.scp exp/labels/{first_fold}/train.txt \
  exp/align/{first_fold}/spans_train.scp exp/align/contours.json
stage 9 09_score.py {--baseline} {--seed} {--sidecars} {--replaced} {--alignments} --corpus exp/corpus.json \
  --skipped exp/skipped.tsv --training exp/labels/{first_fold}/train.txt \
  --sidecars exp/align/contours.json --sidecars exp/align/flagged.tsv.json \
  exp/items.tsv exp/{systems}/predictions{_seeds}.tsv exp

# With --export: a bundle of the model that trained on everything, and one of each fold's.
stage 10 10_export.py --corpus exp/corpus.json --predictions exp/{export}/predictions.tsv \
  exp/{export}/all/final.recogniser exp/{export}/model
stage 10 10_export.py --corpus exp/corpus.json --predictions exp/{export}/predictions.tsv --fold {split} \
  exp/{export}/{fold}/final.recogniser exp/{export}/{fold}/model
