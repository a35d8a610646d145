// Marks the calls and named arguments that one text has and the other lacks. A line diff would also mark variable
// names, new cache keys, quotes and the order of arguments, none of which a score depends on.

const TOKEN = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\p{L}\p{N}_.]+|\s+|[^]/gu;
const FREE_WORDING = new Set(["save_to_cache", "seek_information", "print"]);
const isName = (token) => /^[\p{L}_]/u.test(token ?? "") && !["True", "False", "None"].includes(token);

// Where the argument whose value starts at `index` ends.
function endOfArgument(tokens, index) {
  for (let depth = 0; index < tokens.length; index++) {
    if ("([{".includes(tokens[index])) depth++;
    else if (")]}".includes(tokens[index]) && depth-- === 0) break;
    else if (tokens[index] === "," && depth === 0) break;
  }
  return index;
}

// Cuts code into parts. Those with a `key` are compared.
function partsOfCode(code) {
  const tokens = code.match(TOKEN) ?? [];
  const after = (index) => (/^\s/.test(tokens[index + 1] ?? "") ? index + 2 : index + 1);
  const parts = [];
  const open = [];
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index];
    const next = after(index);
    const named = open.length > 0 && !FREE_WORDING.has(open.at(-1)) && isName(token) && tokens[next] === "=";
    if (named && !isName(tokens[after(next)])) {
      const argument = tokens.slice(index, endOfArgument(tokens, next));
      const plain = argument.map((part) => (/^['"]./.test(part) ? `"${part.slice(1, -1)}"` : part.trim()));
      parts.push({ text: argument.join(""), key: plain.join("") });
      index += argument.length - 1;
      continue;
    }
    if (token === "(") open.push(tokens[index - 1]);
    if (token === ")") open.pop();
    parts.push({ text: token, key: isName(token) && tokens[index + 1] === "(" ? token : undefined });
  }
  return parts;
}

const words = (text) => (text.match(TOKEN) ?? []).map((token) => ({ text: token, key: token.trim() || undefined }));

function markUnmatched(parts, others) {
  const left = new Map();
  for (const { key } of others) left.set(key, (left.get(key) ?? 0) + 1);
  return parts.map(({ text, key }) => {
    const marked = key !== undefined && !(left.get(key) > 0);
    left.set(key, (left.get(key) ?? 0) - 1);
    return { text, marked };
  });
}

// Both texts as lists of `{text, marked}`. Where calls and arguments all agree, single words are compared.
function difference(gold, reply) {
  const compare = (cut) => [markUnmatched(cut(gold), cut(reply)), markUnmatched(cut(reply), cut(gold))];
  const sides = compare(partsOfCode);
  return sides.flat().some((part) => part.marked) ? sides : compare(words);
}

