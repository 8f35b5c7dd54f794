"""Fourth stage: crops -> histograms -> metric -> dendrogram."""
