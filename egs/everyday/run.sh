#!/usr/bin/env bash
# The shipped models `emotion` and `emotion-large`, from four corpora, plain reading and real noise.
# --corpus is a folder that holds them all; README.md has its layout.

set -euo pipefail
. "$(dirname -- "$0")/path.sh"
. "$(dirname -- "$0")/cmd.sh"
. stage_list.sh

paper emotion

# Each fold leaves out one corpus, or half the languages of the reading.
stage 1 01_prepare_emotions.py {--corpus} {--local} data exp
stage 2 make_shards.py data/all data/shards
stage 2 degrade.py {--corpus} data/all data/copies
stage 2 shrink_encoder.py exp/small/final.encoder

# The two models differ only in their encoder, and in how much reading they call neutral.
for model in emotion emotion-large; do
  encoder=(--small-encoder exp/small/final.encoder) neutral=0.79
  [ $model = emotion ] || encoder=() neutral=0.82
  dir=exp/$model
  stage 3 02_run_encoder.py ${encoder[@]+"${encoder[@]}"} data/shards/{shard} $dir/shards/{shard}.scp
  stage 3 02_run_encoder.py ${encoder[@]+"${encoder[@]}"} data/copies $dir/copies.scp
  stage 3 join_shards.py $dir/shards/{shards}.scp $dir/feats.scp
  stage 4 train_head.py --neutral-share $neutral data/folds/{split}/train $dir/feats.scp \
    $dir/copies.scp $dir/{fold}/final.svm
  stage 5 11_pack_pretrained.py ${encoder[@]+"${encoder[@]}"} $dir/{fold}/final.svm $dir/{fold}/final.recogniser
  stage 5 11_export.py --corpus exp/corpus.json --fold {split} $dir/{fold}/final.recogniser $dir/{fold}/model
  stage 5 11_export.py --corpus exp/corpus.json $dir/all/final.recogniser $dir/model
done
stage 3 make_folds.py data/all exp/utt2fold exp/emotion/feats.scp data/folds exp/skipped.tsv
