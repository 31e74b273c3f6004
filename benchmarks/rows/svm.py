"""PA-SVM on Common Voice, fit and predict, against the exact solution by scikit-learn-intelex."""

from collections.abc import Iterator

from benchmarks.harness import Agreement, Bench, Row
from benchmarks.syllables import sample, train_and_test
from dbnivec.models.svm.classifiers import RbfSvmSettings, train_rbf_svm
from dbnivec.tone.syllables import TONES

SYLLABLES = 85_000


def run(bench: Bench) -> Iterator[Row]:
    from sklearnex.svm import SVC

    train, test = train_and_test(bench)
    features, tones, speakers = sample(train, min(bench.scaled(SYLLABLES), len(train.tones)))
    test = sample(test, min(bench.scaled(len(test.tones)), len(test.tones)))
    settings = RbfSvmSettings()

    def our_accuracy() -> float:
        svm = train_rbf_svm(features, tones, speakers, len(TONES), settings, 0)
        return 100 * (svm.probabilities(test.features).argmax(1) == test.tones).mean()

    def exact_accuracy() -> float:
        svm = SVC(C=settings.c, gamma=settings.gamma, n_jobs=1).fit(features, tones)
        return 100 * (svm.predict(test.features) == test.tones).mean()

    (ours, accuracy), (peer, exact) = bench.time(our_accuracy), bench.time(exact_accuracy)
    measure = f"accuracy {accuracy:.1f}%, exact {exact:.1f}%; points lost"
    check = Agreement(measure, exact - accuracy, 0.3)
    yield Row(f"RBF SVM, {len(tones):,} syllables", "scikit-learn-intelex", peer, ours, 2, check)
