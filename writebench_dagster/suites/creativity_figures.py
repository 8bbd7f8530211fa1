"""What the creativity suite's figures mean. On a board, each is the mean over a model's pieces."""

from writebench_dagster.suites.figures import SHARE, Figure, score_figure

_UNBOUNDED, _RATIO = "0 or more, with no top", "0 to 1"

FIGURES = {
    "score": score_figure("A piece's score is its reward.", _UNBOUNDED),
    "reward": Figure("Reward", "The weighted sum of a piece's metrics.", _UNBOUNDED),
    "entropy": Figure("Entropy", "The Shannon entropy of a piece's words.", "bits", on_board=True),
    "distinct_ratio": Figure("Distinct", "Distinct words over all words.", _RATIO, on_board=True),
    "format_compliance": Figure("In length", "The pieces that have 100 to 300 words.", SHARE, on_board=True),
    "uncommon_words": Figure("Uncommon words", "Words outside the common list, over all words.", _RATIO),
    "bigram_diversity": Figure(
        "Bigram diversity", "Distinct pairs of adjacent words over all pairs.", _RATIO
    ),
    "sentence_length_var": Figure(
        "Variety of sentence length", "The population standard deviation of the sentences' lengths.", "words"
    ),
    "word_length_var": Figure(
        "Variety of word length", "The population standard deviation of the words' lengths.", "letters"
    ),
    "sentence_ending_var": Figure(
        "Variety of endings", "The entropy of the sentences' last characters.", "bits"
    ),
    "cliches": Figure("Clichés", "Phrases from the list of clichés.", "per 100 words", "lower"),
    "relevance": Figure("Relevance", "The part of the prompt's uncommon words that the piece uses.", _RATIO),
    "imagery": Figure("Imagery", "Words on the sensory list, over all words.", _RATIO),
}
