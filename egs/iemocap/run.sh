#!/usr/bin/env bash
# DBN-ivector emotion recognition on IEMOCAP, which is licensed: Xia and Liu's own experiment.

set -euo pipefail
. "$(dirname -- "$0")/path.sh"
. "$(dirname -- "$0")/cmd.sh"
. stage_list.sh

paper emotion

# Each line is a program with its own --help; what it writes comes last. Paths count from --work.
# A line runs for each {fold}, {system} and so on that is needed. A {split} is a fold without its
# seed, {part} is train or test, and a plural such as {folds} is all of them. {--corpus} passes on
# that option of this script.

feats=exp/mfcc # what the i-vector systems are trained on
train=data/folds/{split}/train

stage 1 01_prepare_emotions.py {--corpus} {--test-corpus} {--folds} {--local} {--local-options} data exp

stage 2 make_shards.py data/all data/shards
stage 2 02_make_mfcc.py --vad exp/vad/shards/{shard}.scp data/shards/{shard} exp/mfcc/shards/{shard}.scp
stage 2 02_join_mfcc.py data/all exp/mfcc/shards/{shards}.scp exp/mfcc/feats.scp
stage 2 survey_audio.py exp/mfcc/feats.scp exp/utt2fold data exp/duplicates.tsv
stage 2 make_folds.py data/all exp/utt2fold exp/mfcc/feats.scp data/folds exp/skipped.tsv
stage 2 join_shards.py exp/{stream}/shards/{shards}.scp exp/{stream}/feats.scp
stage 2 filter_scp.py data/folds/{split}/{part} exp/{stream}/feats.scp exp/{stream}/{split}/{part}.scp

# Figure 1, left box: two labels for each frame. Smoothing is eqs. 10 and 11.
ubm=exp/ubm/{fold}/final.dubm
labels=exp/frame_labels/{fold}
stage 3 03_train_ubm.py $feats/{split}/train.scp $ubm
stage 3 03_train_emotion_gmms.py $train $feats/{split}/train.scp exp/emotion_gmms/{fold}
stage 4 04_compute_posteriors.py $feats/{split}/train.scp $ubm $labels/posteriors.scp
stage 4 04_compute_likelihoods.py $feats/{split}/train.scp exp/emotion_gmms/{fold} $labels/log_likelihoods.scp
stage 4 04_label_frames.py --smooth {k} $labels/log_likelihoods.scp $labels/emotions_smooth{k}.scp

# Middle box: the DBN, eqs. 5 to 9. Each way to vary its labels is a system.
inputs=("$feats/{split}/train.scp" "exp/pretrain/{fold}/final.rbms" "$ubm" "$labels/posteriors.scp")
stage 5 05_pretrain_dbn.py $feats/{split}/train.scp exp/pretrain/{fold}/final.rbms
stage 6 06_finetune_dbn.py "${inputs[@]}" $labels/emotions_smooth0.scp exp/dbn/{fold}/final.dbn
stage 6 06_finetune_dbn.py --top-n {n} "${inputs[@]}" $labels/emotions_smooth0.scp exp/dbn_top{n}/{fold}/final.dbn
stage 6 06_finetune_dbn.py --smooth {k} "${inputs[@]}" $labels/emotions_smooth{k}.scp exp/dbn_smooth{k}/{fold}/final.dbn
stage 6 06_finetune_dbn.py --top-n {n} --smooth {k} "${inputs[@]}" $labels/emotions_smooth{k}.scp \
  exp/dbn_top{n}_smooth{k}/{fold}/final.dbn

# Right box: statistics under the UBM's posteriors, a DBN's or yours, eqs. 2 and 3; then eqs. 1 and 4.
dir=exp/{system}/{fold}
stage 7 07_accumulate_stats.py $feats/{split}/{part}.scp $ubm exp/ivector/{fold}/stats_{part}.scp
stage 7 07_accumulate_stats.py {--cleanup} --posteriors $dir/posteriors_{part}.scp \
  $feats/{split}/{part}.scp $dir/final.dbn $dir/stats_{part}.scp
stage 7 07_accumulate_given.py {--num-posteriors} --vad exp/vad/feats.scp \
  $feats/{split}/{part}.scp {posteriors} exp/external/{fold}/stats_{part}.scp
stage 8 08_train_extractor.py $dir/stats_train.scp $ubm $dir/final.ie
stage 8 08_extract_ivectors.py $dir/stats_{part}.scp $dir/final.ie $dir/ivectors_{part}.scp
stage 9 09_train_svm.py $train $dir/ivectors_train.scp $dir/final.svm
stage 9 09_classify.py $dir/ivectors_test.scp $dir/final.svm $dir/scores.scp
stage 11 11_pack_ivector.py $train $feats/{split}/train.scp $ubm exp/ivector/{fold}/final.ie \
  exp/ivector/{fold}/final.svm exp/ivector/{fold}/final.recogniser
stage 11 11_pack_ivector.py $train $feats/{split}/train.scp $dir/final.dbn $dir/final.ie \
  $dir/final.svm $dir/final.recogniser

# Beyond the paper: `best`, a convolutional network and two SVMs on spectrum, voicing and pitch.
best=exp/best/{fold}
models=("$best/final.net" "$best/functionals.svm" "$best/supervectors.svm")
stage 2 02_describe_voices.py data/shards/{shard} exp/voice/shards/{shard}.scp exp/functionals/shards/{shard}.scp
stage 9 09_train_network.py $train exp/voice/{split}/train.scp $best/final.net
stage 9 09_train_svm.py --standardise $train exp/functionals/{split}/train.scp $best/functionals.svm
stage 9 09_train_supervectors.py $train exp/voice/{split}/train.scp $best/supervectors.svm
stage 9 09_classify_best.py --member-posteriors $best/opinions.scp \
  exp/voice/{split}/test.scp exp/functionals/{split}/test.scp "${models[@]}" $best/scores.scp
stage 11 11_pack_best.py "${models[@]}" $best/final.recogniser

# `pretrained`: an SVM on the middle layers of a speech encoder.
pretrained=exp/pretrained/{fold}
stage 2 02_run_encoder.py data/shards/{shard} exp/encoder/shards/{shard}.scp
stage 9 09_train_svm.py --standardise $train exp/encoder/{split}/train.scp $pretrained/final.svm
stage 9 09_classify.py exp/encoder/{split}/test.scp $pretrained/final.svm $pretrained/scores.scp
stage 11 11_pack_pretrained.py $pretrained/final.svm $pretrained/final.recogniser

# Each --vectors NAME=SCP: an SVM on your own vectors.
stage 9 09_train_svm.py --standardise $train {vectors} $dir/final.svm
stage 9 09_classify.py --only data/folds/{split}/test {vectors} $dir/final.svm $dir/scores.scp

# Whatever leaves exp/NAME/{fold}/scores.scp is a system. Fusion, and Tables 1 to 3.
stage 10 fuse_scores.py exp/{members}/{fold}/scores.scp $dir/scores.scp
stage 10 10_list_utterances.py --utt2fold exp/utt2fold --corpus exp/corpus.json \
  data/all exp/mfcc/{splits}/test.scp exp/items.tsv
stage 10 write_predictions.py exp/items.tsv exp/{system}/{folds}/scores.scp exp/{system}/predictions{_seed}.tsv
stage 10 10_score.py {--baseline} {--seed} {--sidecars} {--replaced} --corpus exp/corpus.json \
  --skipped exp/skipped.tsv exp/items.tsv exp/{systems}/predictions{_seeds}.tsv exp

# With --export: a bundle of the model that trained on everything, and one of each fold's.
stage 11 11_export.py --corpus exp/corpus.json --predictions exp/{export}/predictions.tsv \
  exp/{members}/all/final.recogniser exp/{export}/model
stage 11 11_export.py --corpus exp/corpus.json --predictions exp/{export}/predictions.tsv --fold {split} \
  exp/{members}/{fold}/final.recogniser exp/{export}/{fold}/model
