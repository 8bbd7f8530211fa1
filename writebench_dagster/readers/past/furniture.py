"""What a platform puts around a piece: buttons, forms, embeds and photo credits."""

import re

FURNITURE_SELECTOR = (
    "head, script, style, template, noscript, nav, footer, form, button, select, svg, iframe, video, audio, "
    "img, figcaption, [hidden], #comments, .comments, "
    # Substack
    "[class*=subscription-widget], .subscribe-widget, .button-wrapper, .captioned-button-wrap, "
    ".captioned-image-container, .footnote-anchor, .footnote-number, .paywall-jump, .dynamic-content-block, "
    ".tweet, .instagram, .youtube-wrap, [class^=embedded-p], div[class$=-embed], .file-embed-wrapper, "
    "div.comment, "
    # Ghost
    ".kg-signup-card, .kg-button-card, .kg-cta-card, .kg-bookmark-card, .kg-file-card, .kg-audio-card, "
    ".kg-video-card, .kg-product-card, .kg-embed-card, "
    # Medium
    ".graf--title, .graf--subtitle, .graf--kicker, .graf--mixtapeEmbed, .section--first .section-divider, "
    # WordPress
    ".wp-block-buttons, .wp-block-button, .wp-block-file, .wp-block-social-links, .wp-caption, "
    "[class*=wp-block-jetpack-subscri], .wp-block-embed, .sharedaddy, .entry-meta"
)
_BUTTON = (
    r"share(?: this(?: post)?)?|(?:subscribe|sign up)(?: now| for free)?|subscribed|leave a comment"
    r"|upgrade to paid|give a gift subscription|refer a friend|(?:read|open) in (?:the )?app"
    r"|view in (?:your )?browser|type your email|like this:|\d+ min read"
)
# The same furniture as it looks once it is only text. Each must be the whole of a line.
_FURNITURE_LINE = re.compile(
    rf"(?!share[.!]$)(?:(?:{_BUTTON})[ .!:…·•|/]*)+"  # a lone "Share." is a sentence of the author's
    r"|thanks for reading.{0,100} (?:subscribe for free|this post is public)\b.{0,60}"
    r"|subscribe for free to receive new posts\b.{0,40}"
    r"|.{1,80} is a reader-supported publication\. to receive new posts\b.{0,100}"
    r"|(?:cover |header |featured )?(?:photo(?:graph)?|image|picture|illustration)s?"
    r"(?: (?:credits?|source) ?: .|(?: ?:| by| via| courtesy of) (?-i:[A-Z@©]|the author|author\b)).{0,80}",
    re.I,
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")


def without_furniture(text: str) -> str:
    kept = (line for line in text.split("\n") if not _is_furniture(line))
    return re.sub(r"\A(?:\s*---\n)+|(?:\n---\s*)+\Z", "", re.sub(r"\n{3,}", "\n\n", "\n".join(kept))).strip()


def _is_furniture(line: str) -> bool:
    if len(line) > 1000 or not line.strip():
        return False
    words = " ".join(re.sub(r"[*_]", "", _LINK.sub(r"\1", line)).split()).strip("()[]#> ")
    return bool(_FURNITURE_LINE.fullmatch(words))
