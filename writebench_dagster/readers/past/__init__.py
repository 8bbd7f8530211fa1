"""Past pieces as people have them: folders, zips and the exports of blogs and newsletters."""
