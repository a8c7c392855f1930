"""Generated captions that are hard to tokenise. The tests and the tokenizer benchmark share them."""

# ruff: noqa: SIM905

import random

WORDS = "a A the The man dog cat sign Street red two on with of and next to it is IT Plate x K I".split()
AWKWARD = r"""
    "stop" 'go' ``old'' “curly” ‘single’ «far» 5" 6' 5'10" dogs' man's MAN'S man’s it's they're I'm we've he'd
    don't can't won't isn’t ain't shouldn't've cannot Cannot gonna wanna gotta o'clock O'Neil rock'n'roll 'n'
    y'all ma'am '90s 90's 1990s '05 'em 'tis l'eau s'mores (left) [sic] {x} (a) (1) <b> </b> <unk> a<b > 1/2
    3/4 1-1/2 12/25/2014 24/7 and/or w/ b/w black/white ½ ¾ 1 2 3 10 66 747 2014 3.5 .5 1,000 10:30 5pm 5p.m.
    2x4 3-D 3rd -5 +1 50% #1 #tag @home 555-1234 (555) 20°C m² U.S. U.S U.S.A. u.k. a.m. e.g. i.e. etc. St.
    st. Mr. Dr. Ave. Inc. No. no. vs. Ph.D. T.V. Wash. wash. ft. $5 $5.99 US$5 5$ £3 €20 ¥100 50¢ café Café
    naïve jalapeño piñata São ÉCLAIR crème-brûlée straße İstanbul собака Ελλάς कुत्ता كلب 😀 🐕
    👍🏽 ❤️ ☀ ★ © ™
    × :) ;-) t-shirt black-and-white x-ray e-mail well- -ish - -- --- – — … ... .. . , ; : ! ? !! ?! & AT&T
    b&w &amp; &quot; * ** = + _ ~ | ||| \ / ^ snake_case www.example.com http://example.com/a?b=1
    me@example.com dog.jpg C++
""".split()
AWKWARD += [
    "3 1/2",
    "No. 5",
    ". . .",
    "cafe\u0301",
    "soft\xadhyphen",
    "zero\u200bwidth",
    "no\xa0break",
    "a\tb",
]
ENDINGS = ["", "", ".", ".", " .", "!", "?", "...", ". ", '."']


def awkward_captions(count, seed, glued=0.1):
    """Ordinary words mixed with awkward ones, some with punctuation after them or no space between them."""
    rng = random.Random(seed)

    def part():
        word = rng.choice(AWKWARD if rng.random() < 0.5 else WORDS)
        return word + rng.choice([""] * 12 + [",", ".", ";"]) + ("" if rng.random() < glued else " ")

    return [
        "".join(part() for _ in range(rng.randint(1, 9))).strip() + rng.choice(ENDINGS) for _ in range(count)
    ]
