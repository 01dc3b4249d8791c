UPDATE answers SET best = (best + 1) % len(gains) WHERE len(gains) = 2;
