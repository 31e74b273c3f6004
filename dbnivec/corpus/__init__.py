"""Users' corpora: spreadsheets and data dirs, their speakers, classes and folds."""
