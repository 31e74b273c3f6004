# shellcheck shell=bash
# Chao et al.'s Figure 3, for every tone recipe. utils/run_stages.sh defines `stage`.

# What the paper takes for granted.
stage 01_prepare_data.py               # corpus -> data dirs and folds
stage 02_make_mfcc_pitch.py            # audio -> MFCCs, voicing and F0
stage 03_label_tones.py                # characters or pinyin -> syllables with tones
stage 04_align.py                      # syllable boundaries, CTM and TextGrids

# The raw features, section 2.
stage 05_make_prosodic_features.py     # Table 1
stage 06_make_articulatory_features.py # two cascaded MLPs

# The classifiers, sections 3 and 4.2.
stage 07_train_dbn.py                  # 61-60-50-50-50, eqs. 1 to 11
stage 08_train_svm.py                  # P-SVM, PA-SVM and DBN-SVM
stage 08_train_best.py                 # beyond the paper; only with the system `best`

stage 09_score.py                      # Tables 2 to 6
stage 10_export.py                     # only with --export
