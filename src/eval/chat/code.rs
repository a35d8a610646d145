//! Tells reasoning, code and prose apart in what a model wrote.

use super::Step;
use super::markup::refuse_markup;
use super::reasoning::{find_tag, without_reasoning};
use crate::base::fault::{Fault, Reason};
use crate::base::text::composed;

pub const CODE_TAGS: [&str; 2] = ["<CODE>", "</CODE>"];

/// As `split_once`, which takes longer to set up than this does to search a reply.
pub fn split_at_tag<'t>(text: &'t str, tag: &str) -> Option<(&'t str, &'t str)> {
    memchr::memchr_iter(b'<', text.as_bytes()).find_map(|at| Some((&text[..at], text[at..].strip_prefix(tag)?)))
}

/// The code of a reply in the code dialect. It is empty where the reply is prose.
pub fn extract_code(text: &str, is_tool: impl Fn(&str) -> bool) -> Result<String, Fault> {
    let text = composed(text);
    let text = without_reasoning(&text)?;
    if text.trim().is_empty() {
        return Err(empty());
    }
    let mut blocks = tagged(&text)?;
    if blocks.is_empty() {
        blocks = fences(&text);
    }
    if blocks.is_empty() {
        blocks = html_blocks(&text);
    }
    let calls = |code: &str| first_call(code, &is_tool).is_some();
    if blocks.is_empty() && calls(&text) {
        // Any markup in it fails as Python.
        return Ok(dedent(&format!("\n{}", unticked(&text))));
    }
    // In code that calls a tool, what looks like markup is an argument. Elsewhere a JSON call could pass as a dict.
    let refuse = |part: &str| if CODE_TAGS.contains(&part.trim()) { Ok(()) } else { refuse_markup(part, &is_tool) };
    let mut checked = 0;
    for block in blocks.iter().filter(|block| calls(block)) {
        let start = block.as_ptr().addr() - text.as_ptr().addr();
        refuse(&text[checked..start])?;
        checked = start + block.len();
    }
    refuse(&text[checked..])?;
    Ok(blocks.into_iter().map(dedent).reduce(|code, more| code + "\n" + &more).unwrap_or_default())
}

/// What a reply in the calls dialect says to the user, which may be nothing if it makes a call.
pub fn spoken_text(steps: &[Step], is_tool: impl Fn(&str) -> bool) -> Result<String, Fault> {
    let (mut spoken, calls_nothing) = (Vec::new(), steps.iter().all(|step| step.calls.is_empty()));
    for step in steps.iter().filter(|step| !step.text.is_empty()) {
        let text = composed(&step.text);
        let text = without_reasoning(&text)?;
        refuse_markup(&text, &is_tool)?;
        if split_at_tag(&text, CODE_TAGS[0]).is_some() {
            return Err(syntax("a chat message holds `<CODE>`, but code is read only from a reply that is a string"));
        }
        if text.contains('(') && writes_a_call(&text, calls_nothing, &is_tool) {
            return Err(syntax("a call is written in the message's text, and was not made as a tool call"));
        }
        spoken.extend(Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
    }
    if spoken.is_empty() && calls_nothing {
        return Err(empty());
    }
    Ok(spoken.join("\n"))
}

fn writes_a_call(text: &str, calls_nothing: bool, is_tool: &impl Fn(&str) -> bool) -> bool {
    let is_call = |part: &str| first_call(part.trim_start_matches(['[', '`', ' ', '\n']), is_tool) == Some(0);
    let mut blocks = fences(text).into_iter().chain(html_blocks(text));
    // A reply that made its calls may list them afterwards.
    let is_line_of_code = |line: &str| {
        is_call(line.trim_start().trim_start_matches("print(")) && line.trim_end().ends_with([')', ']', '`'])
    };
    is_call(text)
        || blocks.any(|block| first_call(block, is_tool).is_some())
        || calls_nothing && text.lines().any(is_line_of_code)
}

fn empty() -> Fault {
    Fault::new(Reason::Missing, "the reply has neither text nor calls")
}

fn syntax(message: impl Into<String>) -> Fault {
    Fault::new(Reason::Syntax, message)
}

fn tagged(mut text: &str) -> Result<Vec<&str>, Fault> {
    let ([open, close], mut blocks) = (CODE_TAGS, Vec::new());
    while let Some((_, rest)) = split_at_tag(text, open) {
        let closed = split_at_tag(rest, close).filter(|(block, _)| split_at_tag(block, open).is_none());
        let (block, after) = closed.ok_or_else(|| syntax("`<CODE>` is never closed"))?;
        // Models often put a fence inside the tag.
        let fenced = if fence_start(block.trim_start()) == Some(0) { fences(block) } else { Vec::new() };
        if fenced.is_empty() {
            blocks.push(block)
        } else {
            blocks.extend(fenced)
        }
        text = after;
    }
    Ok(blocks)
}

/// The blocks between `<code>` tags that call something. In prose the same tags mark an id or a name.
fn html_blocks(mut text: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    while let Some(start) = find_tag(text, &["<code>"]) {
        let rest = &text[start + "<code>".len()..];
        let Some(end) = find_tag(rest, &["</code>"]) else { break };
        blocks.extend(Some(&rest[..end]).filter(|block| block.contains('(')));
        text = &rest[end..];
    }
    blocks
}

/// Where the next fence opens. Tildes do so only at the start of a line, since they also end a friendly sentence.
fn fence_start(text: &str) -> Option<usize> {
    memchr::memchr2_iter(b'`', b'~', text.as_bytes()).find(|&at| {
        let starts_line = || matches!(text[..at].trim_end_matches([' ', '\t']).chars().next_back(), None | Some('\n'));
        text[at..].starts_with("```") || text[at..].starts_with("~~~") && starts_line()
    })
}

/// The Python and unlabelled fences. As in Markdown, one that is never closed runs to the end.
fn fences(mut text: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    while let Some(start) = fence_start(text) {
        let rest = text[start..].trim_start_matches(char::from(text.as_bytes()[start]));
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

fn unticked(text: &str) -> &str {
    let inline = text.trim().strip_prefix('`').and_then(|text| text.strip_suffix('`'));
    inline.filter(|code| !code.contains('`')).unwrap_or(text)
}

/// Removes the indentation that all lines share. Space between a tag and code on the tag's own line is not any.
fn dedent(block: &str) -> String {
    let is_beside_space = |at: usize| {
        [at.wrapping_sub(1), at + 1].iter().any(|at| matches!(block.as_bytes().get(*at), Some(b' ' | b'\t' | b'\r')))
    };
    if !memchr::memchr_iter(b'\n', block.as_bytes()).any(is_beside_space) {
        return block.trim().to_owned();
    }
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
        [true, false].into_iter().map(stem).find(|&start| start < end && is_tool(&text[start..end]))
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
            "Here:\n~~~python\na = find()\nb = 1\n~~~\nDone~~~",
            "<CODE>\n~~~\na = find()\nb = 1\n~~~\n</CODE>",
            "For <code>CU-1</code>:<code>\na = find()\nb = 1\n</code>",
            "<thinking>```python\nfind(0)\n```</thinking><Code>a = find()\nb = 1</Code>",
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
            r#"Sorry. {"arguments": {"a": 1}, "name": "other"}"#,
            r#"Sorry. {"id": "1", "name": "find"}"#,
            r#"Sorry. [{"find": {"a": 1}}]"#,
            r#"<｜DSML｜invoke name="find">"#,
            "<｜tool▁calls▁begin｜>",
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=other",
            "analysisHm.assistantcommentary to=other json",
            "Bye.<|python_start|>[other(a=1)]<|python_end|>",
            "Bye.\n<tool_code>print(find(a=1))</tool_code>",
            "Bye.\nfind\n{\"a\": 1}",
            "Bye.\nother_tool\n{\"a\": 1}",
            "Bye.>>>find\n```json\n{}\n```",
            "Bye.functions.other:0{}",
            "Bye.other[ARGS]{}",
            "Bye.<|START_ACTION|>[]<|END_ACTION|>",
            "Bye.<minimax:tool_call>",
            "Bye.<longcat_tool_call>",
            "Bye.<|tool_call>call:other{a:1}<tool_call|>",
            "Bye.<|tools_prefix|>[]",
            "Bye.<find><a>1</a></find>",
            "Action: find\nAction Input: Oslo",
        ] {
            // Where a tool is called as Python, the whole text is the code, which does not parse.
            let parses = |code: String| crate::base::value::python::parse(&code).map(drop).map_err(|_| Reason::Syntax);
            assert_eq!(
                (code(text).and_then(parses), spoken(text)),
                (Err(Reason::Syntax), Err(Reason::Syntax)),
                "{text}"
            );
        }
    }

    #[test]
    fn a_call_written_out_in_a_message_is_not_speech() {
        for text in [
            "[find(a=1)]",
            "find(a=1)",
            "<CODE>find()</CODE>",
            "Bye.\n[find(a=1)]",
            "See <code>find(a=1)</code>",
            "Here:\n```python\nx = find()\n```",
        ] {
            assert_eq!(spoken(text), Err(Reason::Syntax), "{text}");
        }
        assert_eq!(
            spoken("<think>find()</think> I need a city for find().").as_deref(),
            Ok("I need a city for find().")
        );
    }

    #[test]
    fn prose_that_only_resembles_markup_is_speech() {
        for text in [
            "Your id is <code>CU-1</code>.",
            "감사합니다~~~\n또 오세요 (언제든)",
            r#"The row is {"name": "Ann", "age": 3}."#,
            "I can find it [1] if x <= 3, or set to=2.",
        ] {
            assert_eq!((code(text).as_deref(), spoken(text).as_deref()), (Ok(""), Ok(text)));
        }
    }

    #[test]
    fn reasoning_alone_is_no_reply() {
        for text in [
            "",
            " \n",
            "<think>Hm.</think>\n",
            "[THINK]Which day?[/THINK]",
            "<|channel|>analysis<|message|>Which?<|end|>",
        ] {
            assert_eq!((code(text), spoken(text)), (Err(Reason::Missing), Err(Reason::Missing)));
        }
    }
}
