//! JSON as Python's `json.dumps` spaces it, which is what `tojson` is in a chat template.

use serde_json::Value as Json;

#[derive(Default)]
pub struct Style {
    pub indent: Option<usize>,
    /// Between items, and after a key.
    pub separators: Option<[String; 2]>,
    pub sort_keys: bool,
    pub ensure_ascii: bool,
}

impl Style {
    pub fn text(&self, json: &Json) -> String {
        let mut text = String::new();
        self.write(json, 0, &mut text);
        if !self.ensure_ascii {
            return text;
        }
        let escaped = |unit: u16| match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => char::from(byte).to_string(),
            None => format!("\\u{unit:04x}"),
        };
        text.encode_utf16().map(escaped).collect()
    }

    fn write(&self, json: &Json, depth: usize, out: &mut String) {
        let (mut items, [open, close]): (Vec<(Option<&String>, &Json)>, _) = match json {
            Json::Array(items) if !items.is_empty() => (items.iter().map(|item| (None, item)).collect(), ['[', ']']),
            Json::Object(fields) if !fields.is_empty() => {
                (fields.iter().map(|(k, v)| (Some(k), v)).collect(), ['{', '}'])
            }
            _ => return out.push_str(&json.to_string()),
        };
        if self.sort_keys {
            items.sort_by_key(|(key, _)| *key);
        }
        let usual = [if self.indent.is_some() { "," } else { ", " }, ": "];
        let [between, after_key] = self.separators.as_ref().map_or(usual, |given| given.each_ref().map(String::as_str));
        let new_line = |depth: usize| self.indent.map(|indent| format!("\n{}", " ".repeat(indent * depth)));
        out.push(open);
        for (place, (key, item)) in items.into_iter().enumerate() {
            out.push_str(if place > 0 { between } else { "" });
            out.extend(new_line(depth + 1));
            out.extend(key.map(|key| format!("{}{after_key}", Json::from(key.as_str()))));
            self.write(item, depth + 1, out);
        }
        out.extend(new_line(depth));
        out.push(close);
    }
}
