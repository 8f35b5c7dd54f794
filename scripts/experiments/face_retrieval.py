"""Figure 4 of the first paper: neighbour purity on faces, before and after RCA."""

import numpy as np
from common import FACES_HELP, ask_teachers, load_faces, panels, parser_for, print_table, purity_curve, save
from sklearn.decomposition import PCA

from survidx.learning import RCA, Whitening, nearest_neighbours

COEFFICIENTS, SHOWN, RANKS = 60, 10, 30
SHRINKAGE = 0.001  # a few lighting directions hold nearly all the variance, so the usual ridge would bury the rest


def main():
    parser = parser_for(__doc__, "face-retrieval.png")
    parser.add_argument("faces", help=FACES_HELP)
    parser.add_argument("--repeats", type=int, default=50)
    arguments = parser.parse_args()
    images, subjects = load_faces(arguments.faces)
    points = PCA(COEFFICIENTS, random_state=0).fit_transform(images)
    white = Whitening(0).fit(points).transform(points)
    answers = np.column_stack([np.arange(len(points)), nearest_neighbours(white, SHOWN).indices])
    random = np.random.default_rng(0)

    def purity(mapped):
        return purity_curve(subjects[nearest_neighbours(mapped, RANKS).indices] == subjects[:, None])

    def after_rca(chunklets):
        return purity(RCA(SHRINKAGE).fit(points, chunklets).transform(points))

    curves = {"Euclidean": [purity(points)], "Whitened": [purity(white)]}
    for queries in 20, 60:
        asked = (random.choice(answers, queries, replace=False) for _ in range(arguments.repeats))
        curves[f"RCA, {queries} queries"] = [after_rca(ask_teachers(subjects, shown).chunklet_of) for shown in asked]
    curves["RCA, true labels"] = [after_rca(subjects)]

    figure, ((plot,),) = panels(1, size=(5.6, 3.8))
    for name, runs in curves.items():
        plot.errorbar(range(1, RANKS + 1), np.mean(runs, axis=0), np.std(runs, axis=0), label=name, errorevery=3)
    plot.set(xlabel="Neighbours", ylabel="Share that show the same person", ylim=(0, 1))
    plot.legend(fontsize="small", ncols=2, loc="lower left")
    save(figure, arguments.out)
    rows = [[name, *np.mean(runs, axis=0)[[0, 9, 29]]] for name, runs in curves.items()]
    print_table(["Purity among the first", 1, 10, 30], rows)


if __name__ == "__main__":
    main()
