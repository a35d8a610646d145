//! Takes a model's reasoning out of its text, with the tokens that its chat template puts around an answer.

use std::borrow::Cow;

use crate::base::fault::{Fault, Reason};

/// What opens and closes reasoning, in any letter case.
const TAGS: [(&str, &str); 14] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<scratchpad>", "</scratchpad>"),
    // Mistral, Seed, Kimi, Command, OpenThinker, Apertus and Gemma.
    ("[think]", "[/think]"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|channel>thought", "<channel|>"),
];

/// Apriel reasons with no tag, up to this.
const FINAL_RESPONSE: &str = "[begin final response]";

/// Harmony's channel for reasoning, which lasts until the message ends or another starts.
const ANALYSIS: &str = "<|channel|>analysis<|message|>";
const MESSAGE_ENDS: [&str; 3] = ["<|end|>", "<|start|>", "<|channel|>"];

/// These frame an answer, and are no part of it.
const FRAMES: [&str; 20] = [
    "<|start|>assistant",
    "<|channel|>final<|message|>",
    "<|channel|>commentary<|message|>",
    "<|end|>",
    "<|return|>",
    "<|start_response|>",
    "<|end_response|>",
    "<|start_text|>",
    "<|end_text|>",
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
    "[end final response]",
    "<answer>",
    "</answer>",
    "<response>",
    "</response>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
];

pub fn without_reasoning(text: &str) -> Result<Cow<'_, str>, Fault> {
    let text = after_unopened(after_bare_analysis(text));
    let (mut kept, mut from) = (String::new(), 0);
    for at in tag_starts(text) {
        if at < from {
            continue;
        }
        let (before, rest) = (&text[from..at], &text[at..]);
        let starts = |tag: &str| starts_with(rest, tag);
        let length = if let Some((open, close)) = TAGS.iter().find(|(open, _)| starts(open)) {
            let unclosed = || Fault::new(Reason::Syntax, format!("`{}` is never closed", &rest[..open.len()]));
            find_tag(rest, &[close]).ok_or_else(unclosed)? + close.len()
        } else if starts(ANALYSIS) {
            find_tag(&rest[ANALYSIS.len()..], &MESSAGE_ENDS).map_or(rest.len(), |end| ANALYSIS.len() + end)
        } else if let Some(frame) = FRAMES.iter().find(|frame| starts(frame)) {
            frame.len()
        } else {
            continue;
        };
        kept.push_str(before);
        from = at + length;
    }
    Ok(if kept.is_empty() { Cow::Borrowed(&text[from..]) } else { Cow::Owned(kept + &text[from..]) })
}

/// Some chat templates open the tag in the prompt, so that the reply only closes it.
fn after_unopened(text: &str) -> &str {
    let mut opened = [false; TAGS.len()];
    for at in tag_starts(text) {
        let rest = &text[at..];
        if starts_with(rest, FINAL_RESPONSE) {
            return &rest[FINAL_RESPONSE.len()..];
        }
        for (index, (open, close)) in TAGS.iter().enumerate() {
            opened[index] |= starts_with(rest, open);
            // `<think>` is nearly always the outermost, and its reasoning may speak of the others.
            if starts_with(rest, close) && !opened[index] && (index == 0 || !opened.contains(&true)) {
                return &rest[close.len()..];
            }
        }
    }
    text
}

/// A server that drops harmony's special tokens leaves the channels' names run into the text.
fn after_bare_analysis(text: &str) -> &str {
    let Some(rest) = text.trim_start().strip_prefix("analysis") else { return text };
    let answer = rest.find("assistantfinal").map(|at| at + "assistantfinal".len());
    match rest.find("assistantcommentary").into_iter().chain(answer).min() {
        Some(at) => &rest[at..],
        None if rest.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase()) => "",
        None => text,
    }
}

/// Where a tag could start. `0xE2` is the first byte of `◁`. Code is full of `["` and `[0`, which start none.
fn tag_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr3_iter(b'<', b'[', 0xE2, bytes)
        .filter(move |at| !matches!(bytes.get(at + 1), Some(b'"' | b'\'' | b'0'..=b'9')))
}

fn starts_with(text: &str, tag: &str) -> bool {
    // Most tags open alike, and their second byte rules them out.
    let (text, tag) = (text.as_bytes(), tag.as_bytes());
    text.get(..tag.len()).is_some_and(|start| start[1].eq_ignore_ascii_case(&tag[1]) && start.eq_ignore_ascii_case(tag))
}

/// Where one of the tags first stands, in any letter case.
pub(super) fn find_tag(text: &str, tags: &[&str]) -> Option<usize> {
    tag_starts(text).find(|&at| tags.iter().any(|tag| starts_with(&text[at..], tag)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFT: &str = "First\n```python\nfind(a=[1])\n```";

    #[test]
    fn only_the_answer_is_left_however_a_model_marks_its_reasoning() {
        for form in [
            "<thinking>DRAFT</thinking>Ok",
            "<Thought>DRAFT</Thought>Ok",
            "<reasoning>DRAFT</reasoning>O<think>DRAFT</think>k",
            "[THINK]DRAFT[/THINK]Ok",
            "DRAFT[/THINK]Ok",
            "DRAFT in <REASONING> tags</think><REASONING>DRAFT</REASONING>Ok",
            "<seed:think>DRAFT</seed:think>Ok",
            "◁think▷DRAFT◁/think▷Ok",
            "<think>DRAFT <thinking></think><answer>Ok</answer>",
            "<|START_THINKING|>DRAFT<|END_THINKING|><|START_RESPONSE|>Ok<|END_RESPONSE|>",
            "<|channel>thought\nDRAFT<channel|>Ok",
            "DRAFT[BEGIN FINAL RESPONSE]Ok[END FINAL RESPONSE]<|end|>",
            "<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant<|channel|>final<|message|>Ok<|return|>",
            "analysisDRAFTassistantfinalOk",
        ] {
            assert_eq!(without_reasoning(&form.replace("DRAFT", DRAFT)).as_deref(), Ok("Ok"), "{form}");
        }
    }

    #[test]
    fn reasoning_alone_leaves_nothing_and_prose_is_left_whole() {
        for text in ["<thought>Which?</thought>", "<|channel|>analysis<|message|>Which?", "analysisWhich?"] {
            assert_eq!(without_reasoning(text).as_deref(), Ok(""), "{text}");
        }
        for text in ["analysis shows 1 < 2 – [see above]", "I think <b>so</b>…"] {
            assert_eq!(without_reasoning(text).as_deref(), Ok(text));
        }
    }
}
