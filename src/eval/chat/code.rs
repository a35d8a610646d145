//! Tells reasoning, code and prose apart in what a model wrote.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::Step;
use crate::base::fault::{Fault, Reason};

/// The code of a reply in the code dialect. It is empty where the reply is prose.
pub fn extract_code(text: &str, is_tool: impl Fn(&str) -> bool) -> Result<String, Fault> {
    let text = without_reasoning(text)?;
    if text.trim().is_empty() {
        return Err(empty());
    }
    let tagged = tagged(&text)?;
    let blocks = if tagged.is_empty() { fences(&text) } else { tagged.into_iter().flat_map(unfenced).collect() };
    let calls = |code: &str| first_call(code, &is_tool).is_some();
    if blocks.is_empty() && calls(&text) {
        // Any markup in it fails as Python.
        return Ok(dedent(&format!("\n{}", unticked(&text))));
    }
    // In code that calls a tool, what looks like markup is an argument. Elsewhere a JSON call could pass as a dict.
    let mut checked = 0;
    for block in blocks.iter().filter(|block| calls(block)) {
        let start = block.as_ptr().addr() - text.as_ptr().addr();
        refuse_markup(&text[checked..start])?;
        checked = start + block.len();
    }
    refuse_markup(&text[checked..])?;
    Ok(blocks.into_iter().map(dedent).collect::<Vec<_>>().join("\n"))
}

/// What a reply in the calls dialect says to the user, which may be nothing if it makes a call.
pub fn spoken_text(steps: &[Step], is_tool: impl Fn(&str) -> bool) -> Result<String, Fault> {
    let mut spoken = Vec::new();
    for step in steps {
        let text = without_reasoning(&step.text)?;
        refuse_markup(&text)?;
        if text.contains("<CODE>") {
            return Err(syntax("a chat message holds `<CODE>`, but code is read only from a reply that is a string"));
        }
        let is_call = |part: &str| first_call(part.trim_start_matches(['[', '`', ' ', '\n']), &is_tool) == Some(0);
        if is_call(&text) || fences(&text).into_iter().any(|block| first_call(block, &is_tool).is_some()) {
            return Err(syntax("a call is written in the message's text, and was not made as a tool call"));
        }
        spoken.extend(Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
    }
    if spoken.is_empty() && steps.iter().all(|step| step.calls.is_empty()) {
        return Err(empty());
    }
    Ok(spoken.join("\n"))
}

fn empty() -> Fault {
    Fault::new(Reason::Missing, "the reply has neither text nor calls")
}

fn syntax(message: impl Into<String>) -> Fault {
    Fault::new(Reason::Syntax, message)
}

fn without_reasoning(text: &str) -> Result<Cow<'_, str>, Fault> {
    let mut text = Cow::Borrowed(text);
    for (open, close) in [("<think>", "</think>"), ("<REASONING>", "</REASONING>")] {
        if !text.contains(&open[1..]) {
            continue;
        }
        let mut kept = String::new();
        let mut rest = &*text;
        // Some chat templates open the tag in the prompt, so that the reply only closes it.
        if let Some((_, after)) = rest.split_once(close).filter(|(before, _)| !before.contains(open)) {
            rest = after;
        }
        while let Some((before, within)) = rest.split_once(open) {
            kept.push_str(before);
            rest = within.split_once(close).ok_or_else(|| syntax(format!("`{open}` is never closed")))?.1;
        }
        text = Cow::Owned(kept + rest);
    }
    Ok(text)
}

fn tagged(text: &str) -> Result<Vec<&str>, Fault> {
    let blocks = text.split("<CODE>").skip(1).map(|rest| Some(rest.split_once("</CODE>")?.0));
    blocks.collect::<Option<_>>().ok_or_else(|| syntax("`<CODE>` is never closed"))
}

/// The Python and unlabelled fences. As in Markdown, one that is never closed runs to the end.
fn fences(mut text: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    while let Some(start) = text.find("```") {
        let rest = text[start..].trim_start_matches('`');
        let fence = &text[start..text.len() - rest.len()];
        let (block, after) = rest.split_once(fence).unwrap_or((rest, ""));
        text = after;
        let first_line = block.lines().next().unwrap_or_default().trim();
        let label = first_line.split_whitespace().next().unwrap_or_default();
        if ["python", "python3", "py"].iter().any(|name| label.eq_ignore_ascii_case(name)) {
            blocks.push(&block.trim_start_matches([' ', '\t'])[label.len()..]);
        } else if first_line.contains(['(', '=']) || (first_line.is_empty() && !block.trim().is_empty()) {
            blocks.push(block);
        }
    }
    blocks
}

/// Models often put a fence inside the tag.
fn unfenced(block: &str) -> Vec<&str> {
    let fenced = if block.trim_start().starts_with("```") { fences(block) } else { Vec::new() };
    if fenced.is_empty() { vec![block] } else { fenced }
}

fn unticked(text: &str) -> &str {
    let inline = text.trim().strip_prefix('`').and_then(|text| text.strip_suffix('`'));
    inline.filter(|code| !code.contains('`')).unwrap_or(text)
}

/// Removes the indentation that all lines share. Space between a tag and code on the tag's own line is not any.
fn dedent(block: &str) -> String {
    let (first, rest) = block.split_once('\n').unwrap_or((block, ""));
    let first = first.trim();
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let opens_block =
        first.ends_with(':') || first.split('#').next().is_some_and(|code| code.trim_end().ends_with(':'));
    let shared = if opens_block && !first.starts_with('#') {
        0
    } else {
        rest.lines().filter(is_code).map(margin).min().unwrap_or(0)
    };
    let mut code = String::with_capacity(block.len());
    code.push_str(first);
    for line in rest.lines() {
        if !code.is_empty() {
            code.push('\n');
        }
        code.push_str(&line[margin(line).min(shared)..]);
    }
    code.truncate(code.trim_end().len());
    code
}

/// Where a tool's name first stands before `(`.
fn first_call(text: &str, is_tool: impl Fn(&str) -> bool) -> Option<usize> {
    text.match_indices('(').find_map(|(end, _)| {
        let stem = |dots: bool| {
            let in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || (dots && letter == '.');
            text[..end].trim_end_matches(in_name).len()
        };
        [stem(true), stem(false)].into_iter().find(|&start| start < end && is_tool(&text[start..end]))
    })
}

/// A call that the server failed to lift out of the text is a broken call, never an abstention.
fn refuse_markup(text: &str) -> Result<(), Fault> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"</?(?i-u:tool_?calls?|tool_use|function_?calls?)>",
            r"<(?:function=|function name=|invoke name=|\|python_tag\|>|\|tool_call|｜tool▁call|start_function_call>)",
            r"\[TOOL_(?:CALLS|REQUEST)\]|to=functions\.|```tool_(?:code|call)",
            r#""name"[ \n]*:[ \n]*"[^"\n]*"[ \n]*,[ \n]*"(?:arguments|parameters)""#,
        ];
        Regex::new(&forms.join("|")).expect("the pattern is valid")
    });
    if !text.contains(['<', '[', '=', '"', '`']) {
        return Ok(());
    }
    MARKUP.find(text).map_or(Ok(()), |found| {
        let shown: String = found.as_str().chars().take(60).collect();
        Err(syntax(format!("tool-call markup is left in the text: `{shown}`")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(text: &str) -> Result<String, Reason> {
        extract_code(text, |name| name == "find").map_err(|fault| fault.reason)
    }

    fn spoken(text: &str) -> Result<String, Reason> {
        spoken_text(&[Step { text: text.into(), calls: Vec::new() }], |name| name == "find").map_err(|f| f.reason)
    }

    #[test]
    fn code_is_found_however_it_is_wrapped() {
        for text in [
            "<CODE>a = find()\nb = 1</CODE>",
            "<CODE> a = find()\r\nb = 1 </CODE>",
            "<CODE>a = find()\n    b = 1</CODE>",
            "Sure.\n<CODE>\n    a = find()\n    b = 1\n</CODE>\n```python\nignored()\n```",
            "<CODE>a = find()</CODE> and <CODE>\n  b = 1\n</CODE>",
            "<CODE>\n```python\na = find()\nb = 1\n```\n</CODE>",
            "<think>I could write <CODE>x</think><REASONING>find(1)</REASONING><CODE>a = find()\nb = 1</CODE>",
            "so find(2) it is</think>\na = find()\nb = 1",
            "```Python\na = find()\n```\n```json\n{}\n```\n1. Then\n   ```\n   b = 1\n   ```",
            "```py a = find()``` then ```b = 1```",
            "````python\na = find()\nb = 1\n````",
            "```python\na = find()\nb = 1",
            "  a = find()\n  b = 1\n",
            "`a = find()\nb = 1`",
        ] {
            assert_eq!(code(text).as_deref(), Ok("a = find()\nb = 1"), "{text}");
        }
    }

    #[test]
    fn a_block_keeps_its_inner_indentation() {
        for text in ["<CODE>for a in b:\n  find(a)</CODE>", "<CODE>\n  for a in b:\n    find(a)\n</CODE>"] {
            assert_eq!(code(text).as_deref(), Ok("for a in b:\n  find(a)"));
        }
        for text in ["<CODE>for a in b:  # each\n  find(a)</CODE>", "<CODE>if a: # (\n  find(a)</CODE>"] {
            assert!(code(text).unwrap().ends_with("\n  find(a)"), "{text}");
        }
    }

    #[test]
    fn an_argument_may_look_like_markup() {
        let call = r#"find(job={"name": "<tool_call>", "parameters": 1})"#;
        for text in [call.to_owned(), format!("<CODE>{call}</CODE>"), format!("```python\n{call}\n```")] {
            assert_eq!(code(&text).as_deref(), Ok(call));
        }
    }

    #[test]
    fn prose_calls_nothing() {
        for text in ["Sure.", "I can find (and book) it.", "refind(1)", "<think>find(1)</think>Ok", "```json\n{}\n```"]
        {
            assert_eq!(code(text).as_deref(), Ok(""), "{text}");
        }
    }

    #[test]
    fn an_unclosed_tag_or_leftover_markup_is_a_syntax_fault_in_both_dialects() {
        for text in [
            "<CODE>find()",
            "<CODE>find()<CODE>find()</CODE>",
            "<think>Let me see",
            "<tool_call>{\"name\": \"find\"",
            "[TOOL_CALLS]find{}",
            "<function=find>{}</function>",
            "<|python_tag|>x",
            "<CODE>find()</CODE></tool_call>",
            "```\n{\"name\": \"find\", \"arguments\": {}}\n```",
            "{\"name\": \"find\", \"parameters\": {}}",
        ] {
            assert_eq!((code(text), spoken(text)), (Err(Reason::Syntax), Err(Reason::Syntax)), "{text}");
        }
    }

    #[test]
    fn a_call_written_out_in_a_message_is_not_speech() {
        for text in ["[find(a=1)]", "find(a=1)", "<CODE>find()</CODE>", "Here:\n```python\nx = find()\n```"] {
            assert_eq!(spoken(text), Err(Reason::Syntax), "{text}");
        }
        assert_eq!(
            spoken("<think>find()</think> I need a city for find().").as_deref(),
            Ok("I need a city for find().")
        );
    }

    #[test]
    fn reasoning_alone_is_no_reply() {
        for text in ["", " \n", "<think>Hm.</think>\n"] {
            assert_eq!((code(text), spoken(text)), (Err(Reason::Missing), Err(Reason::Missing)));
        }
    }
}
