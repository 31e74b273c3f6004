# shellcheck shell=bash
# Xia and Liu's Figure 1, for every emotion recipe. utils/run_stages.sh defines `stage`.

stage 01_prepare_data.py      # corpus -> data dirs and folds
stage 02_make_mfcc.py         # audio -> MFCCs with deltas

# Left box: two labels for each frame.
stage 03_train_gmms.py        # the UBM, and a GMM for each emotion
stage 04_make_frame_labels.py # UBM posteriors and predicted emotions, eqs. 10 and 11

# Middle box: the DBN.
stage 05_pretrain_dbn.py      # three Gaussian RBMs, eqs. 5 and 6
stage 06_finetune_dbn.py      # a sigmoid and a softmax head, eqs. 7 to 9

# Right box: i-vectors from the DBN's posteriors, or for the baseline from the UBM's.
stage 07_accumulate_stats.py  # eqs. 2 and 3
stage 08_extract_ivectors.py  # T by EM, then w, eqs. 1 and 4
stage 09_train_svm.py

# Beyond the paper, if --systems asks: features count as stage 2, classifiers as stage 9.
stage 02_describe_voices.py   # best: spectrum, voicing and pitch, and their functionals
stage 09_train_best.py        # a convolutional network and two SVMs, fused
stage 02_run_encoder.py       # pretrained: the middle layers of a speech encoder
stage 09_train_pretrained.py  # an SVM

stage 10_score.py             # fusion, and Tables 1 to 3
stage 11_export.py            # only with --export
