"""Figure 5 of the first paper: EM on ten people's faces, with no links, must-links and both kinds."""

from collections import defaultdict

import numpy as np
from common import FACES_HELP, ask_teachers, load_faces, pair_scores, panels, parser_for, print_table, save
from sklearn.decomposition import PCA

from survidx.learning import ConstrainedEM, Constraints, Whitening

PEOPLE, COEFFICIENTS, SHOWN = 10, 60, 15
TEACHERS = (10, 20, 40)


def main():
    parser = parser_for(__doc__, "face-clustering.png")
    parser.add_argument("faces", help=FACES_HELP)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--covariance", default="tied")
    arguments = parser.parse_args()
    images, subjects = load_faces(arguments.faces)
    coefficients = PCA(COEFFICIENTS, random_state=0).fit_transform(images)
    model, random = ConstrainedEM(PEOPLE, covariance=arguments.covariance, max_iterations=30), np.random.default_rng(0)

    scores = defaultdict(lambda: defaultdict(list))
    for _ in range(arguments.repeats):
        chosen = np.isin(subjects, random.choice(np.unique(subjects), PEOPLE, replace=False))
        points, truth = Whitening(0).fit(coefficients[chosen]).transform(coefficients[chosen]), subjects[chosen]
        plain = pair_scores(truth, model.fit(points).labels_)
        for teachers in TEACHERS:
            both = ask_teachers(truth, [random.choice(len(truth), SHOWN, replace=False) for _ in range(teachers)])
            scores["No links"][teachers].append(plain)
            for name, constraints in ("Must-links", Constraints(len(truth), both.must_links)), ("Both kinds", both):
                scores[name][teachers].append(pair_scores(truth, model.fit(points, constraints).labels_))

    figure, (plots,) = panels(2, size=(3.6, 3.2))
    rows = []
    for place, (name, by_teachers) in enumerate(scores.items()):
        runs = np.array(list(by_teachers.values()))
        for plot, score in zip(plots, runs.T, strict=True):
            plot.bar(np.arange(len(TEACHERS)) + (place - 1) / 4, score.mean(0), 0.25, yerr=score.std(0), label=name)
        rows.append([name, *(f"{purity:.2f} / {accuracy:.2f}" for purity, accuracy in runs.mean(axis=1))])
    for plot, title in zip(plots, ("Purity (pair precision)", "Accuracy (pair recall)"), strict=True):
        plot.set(title=title, xlabel="Teachers", xticks=range(len(TEACHERS)), xticklabels=TEACHERS, ylim=(0, 1))
    plots[0].legend(fontsize="small", loc="upper left")
    save(figure, arguments.out)
    print_table(["Purity / accuracy", *(f"{teachers} teachers" for teachers in TEACHERS)], rows)


if __name__ == "__main__":
    main()
