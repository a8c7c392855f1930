import pytest

from capt.core.text.raw_output import Unclear, plain_results

CLEAN = ["A dog on a skateboard.", "Two cats at a café.", "A <unk> and a UNK"]
REFERENCES = ["A dog rides on a skateboard.", "Two cats sit at a table and sleep."]


@pytest.mark.parametrize(
    "form",
    [
        "</s><s>{}</s><pad><pad>",
        "[CLS] {} [SEP] [PAD]",
        "<start> {} <end> a a dog",
        "startseq {} endseq",
        "<|startoftext|>{}<|endoftext|><|endoftext|>",
        "<｜begin▁of▁sentence｜>{}<｜end▁of▁sentence｜>",
        "<MY_TASK>{}",
        "\x1b[32m{}\x1b[0m",
        "User:\n\n\n\nSay what this shows.\nAssistant: {}",
        "A chat with an assistant. USER: <image>\nWhat is it? ASSISTANT: {}</s>",
        "User: An example?\nAssistant: A cow.\nUser: And this?\nAssistant: {}<end_of_utterance>",
        "<s>[INST] <image>\nDescribe it. [/INST] {} </s>",
        "<|im_start|>user\nDescribe it.<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>",
        "<|start_header_id|>user<|end_header_id|>Hi<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n{}",
        "system\nYou are a helpful assistant.\nuser\nDescribe it.\nassistant\n<think>Hm.</think>{}",
        "user\n\nDescribe it.\nmodel\n{}",
        "Question: what is this? Answer: {}",
        "<image><image><bos>caption en\n{}<eos>",
        "Describe the image briefly. {}",
    ],
)
def test_special_tokens_and_echoed_prompts_are_removed(form):
    captions, removed = plain_results([form.format(text) for text in CLEAN], REFERENCES)
    assert captions == CLEAN and removed


@pytest.mark.parametrize(
    "pieces",
    [
        "TwoĠcatsĠatĠaĠcafÃ©.Ċ",
        "TwoĠcatsĠatĠaĠcafé.",
        "<s> Two Ġcat s Ġat Ġa Ġca f Ã© . </s>",
        "▁Two ▁cat s ▁at ▁a ▁caf <0xC3> <0xA9> .",
        "Two▁cats▁at▁a▁café.",
        "Two cat ##s at a ca ##fé.",
        "Two cat@@ s at a ca@@ fé.",
        "Two</w> cat s</w> at</w> a</w> ca fÃ©.</w>",
        "Two cats at a café ￭.",
        "Two cats at a café.Ċ",
    ],
)
def test_subword_pieces_become_words(pieces):
    captions, (removed, *_) = plain_results([pieces], REFERENCES)
    assert [text.strip() for text in captions] == [CLEAN[1]] and "subword mark" in removed


@pytest.mark.parametrize(
    "captions",
    [
        [*CLEAN, "[UNK] dog", ""],
        ["A shop assistant: she smiles.", "A sign says Question: why? Answer: because.", *CLEAN],
        ["<PERSON> in ####, room #5, C# and me@example.org", "The church of San Ġorġ", *CLEAN],
        ["This is a bar chart. It has 3 bars.", "This is a bar chart. It has 4 bars."],
        ["A meme with the caption: hello"],
        ["The [END] key of a keyboard", "Ġanni and Ġużeppi sit at a table", *CLEAN],
        ["a photo of a dog", "a photo of a cat"],
    ],
)
def test_ordinary_captions_stay_as_they_are(captions):
    assert plain_results(captions, REFERENCES) == (captions, [])


def test_a_letter_of_the_references_language_is_no_mark():
    maltese = ["Ġanni u Ġużeppi ħdejn iċ-Ċittadella"]
    assert plain_results(maltese, ["Żewġ irġiel ħdejn iċ-ċimiterju"]).captions == maltese


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("USER: Hi ASSISTANT: {} USER: More ASSISTANT: No", "several turns"),
        ("Describe this image {}", "prompt with no clear end"),
        ("Beschreibe das Bild.\n{}", "may be a prompt"),
        ("[CLS] a picture of [SEP] {}", "may be a prompt"),
        ("{} ▁two ▁cats", "subword mark ▁ and spaces"),
    ],
)
def test_what_cannot_be_told_from_the_caption_is_refused(form, cause):
    with pytest.raises(Unclear, match=cause):
        plain_results([form.format(text) for text in CLEAN], REFERENCES)


def test_raw_output_gets_the_clean_captions_scores_and_says_so(capt, write, perfect):
    def score(results, references="references.json"):
        return capt("score", write("a.json", results), "--references", references, "--json")

    clean = perfect | {42: "A dog on a road."}
    raw = score({id: f"<s>User:ĊHiĊAssistant:Ġ{text.replace(' ', 'Ġ')}</s>" for id, text in clean.items()})
    assert raw.json["metrics"] == score(clean).json["metrics"]
    assert all(word in raw.err for word in ("Ġ", "Assistant:", "</s>"))

    framed = write("framed.json", {id: f"<start> {text} <end>" for id, text in perfect.items()})
    assert score(clean, framed).json == score(clean, write("plain.json", perfect)).json


@pytest.mark.parametrize("saved", ["A cafe\u0301 at night", "\x1b[1mA café\x1b[0m at night"])
def test_how_a_file_spells_an_accent_or_a_colour_changes_no_score(capt, write, saved):
    others = {str(number): "A dog" for number in range(2, 9)}
    clean, other = write("a.json", {"1": "A café at night"} | others), write("b.json", {"1": saved} | others)
    for results, references in ((clean, other), (other, clean)):
        assert capt("score", results, "--references", references, "--json").json["metrics"]["ROUGE_L"] == 1
