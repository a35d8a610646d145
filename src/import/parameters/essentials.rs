//! What a request has to say, although the schema lets a call do without it.

use indexmap::IndexMap;

use super::{Parameter, USUAL_OPTIONS, is_reply};
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON};
use crate::import::notes::questions::Question;
use crate::import::{Tool, english, fields, notes};

/// `find_by_tags` needs its tags.
fn is_sought_by(tool: &Tool, parameter: &Parameter) -> bool {
    tool.purpose
        .named
        .windows(2)
        .any(|pair| pair[0] == "by" && english::singular(&pair[1]) == english::singular(&parameter.label))
}

/// A schema often leaves optional what no request could do without.
pub(super) fn insist_on_essentials(tool: &Tool, parameters: &mut [Parameter], kinds: &Kinds) {
    let (deed, noun) = (tool.purpose.deed, tool.purpose.noun());
    let is_subject = |parameter: &Parameter| parameter.key().is_some_and(|key| kinds.keys.all[key].noun == noun);
    let has_subject = parameters.iter().any(|parameter| parameter.member.required && is_subject(parameter));
    let by_record =
        matches!(deed, Deed::Get | Deed::Update | Deed::Finish | Deed::Delete) && !tool.purpose.plural && !has_subject;
    let subject = parameters.iter().position(|parameter| by_record && is_subject(parameter));
    let queries = ["search", "find", "query"].contains(&tool.purpose.verb.as_str())
        && parameters.iter().all(|known| !known.member.required);
    let noted: Vec<&str> =
        tool.asked.iter().flat_map(|phrase| notes::slots(phrase)).map(|slot| slot.trim_start_matches("on_")).collect();
    // A booking is of some trip.
    let is_other = |known: &&Parameter| known.key().is_some() && known.is_spoken() && !is_subject(known);
    let is_open = deed == Deed::Create && parameters.iter().all(|known| !known.member.required);
    let is_for_one = is_open && parameters.iter().filter(is_other).count() == 1;
    let subject = subject.or(parameters.iter().position(|known| is_for_one && is_other(&known)));
    let is_named =
        parameters.iter().any(|known| known.member.required && pattern!("name$|^title$").is_match(&known.label));
    for (at, parameter) in parameters.iter_mut().enumerate() {
        // A second id of the record would be another's.
        if deed == Deed::Update
            && has_subject
            && is_subject(parameter)
            && !LEXICON.labels.relative.matches(&parameter.label)
        {
            parameter.silence();
        }
        let is_in_phrase =
            |phrase: &String| notes::slots(phrase).any(|slot| slot.trim_start_matches("on_") == parameter.name());
        // A phrase that names a value cannot be said without it.
        let is_noted = noted.contains(&parameter.name()) && tool.asked.iter().all(is_in_phrase);
        if is_noted && !parameter.lacks_values {
            parameter.insist();
        }
        parameter.is_essential = !parameter.member.required
            && (Some(at) == subject
                || parameter.typed.new_key.is_some()
                || is_noted
                || is_sought_by(tool, parameter)
                || deed == Deed::Login && pattern!("username|password|email").is_match(&parameter.label)
                || deed == Deed::Create
                    && (parameter.label == "quantity"
                        || pattern!("^(name|title|subject)$").is_match(&parameter.label)
                            && !is_named
                            && !is_reply(tool))
                || queries && (LEXICON.labels.query.matches(&parameter.label) || parameter.label == "name"));
        if parameter.is_essential && parameter.is_spoken() {
            parameter.insist();
        }
    }
    // A message has one body, which it does not do without.
    let is_body =
        |known: &Parameter| known.is_spoken() && known.ty == "text" && fields::essence(known.name(), noun) == "body";
    let mut bodies: Vec<&mut Parameter> =
        parameters.iter_mut().filter(|known| is_body(known) && tool.purpose.writes).collect();
    bodies.sort_by_key(|known| (!known.member.required, !known.label.ends_with("text")));
    let first = bodies.first().map(|body| body.name().to_owned());
    for (place, body) in bodies.into_iter().enumerate() {
        match place {
            0 if deed == Deed::Create
                && (LEXICON.labels.remark.matches(noun) || tool.purpose.verb == "send")
                && !body.member.required =>
            {
                body.insist()
            }
            0 => {}
            // Users do not say in which format they want their words sent.
            _ => {
                body.entry.set("same_as", first.clone().filter(|_| !body.member.required));
                body.silence();
            }
        }
    }
}

/// Has each request say what it is about, and returns the notes without which none can. Searches have had their say.
pub fn complete(tool: &Tool, parameters: &mut [Parameter]) -> Vec<Question> {
    let lacking = |known: &&Parameter| {
        known.typed.is_unknown && known.member.required
            || known.lacks_values
                && known.is_essential
                && (tool.purpose.deed != Deed::List || is_sought_by(tool, known))
    };
    let mut needs: Vec<Question> =
        parameters.iter().filter(lacking).map(|known| Question::of_value(tool, known)).collect();
    // An update changes something, a new record holds something, and a required object is not empty.
    // The type of what is not known says nothing.
    let lacks_object = parameters.iter().any(|known| known.lacks_values && known.ty == "object");
    let is_content = |known: &Parameter| {
        let is_tag = lacks_object && known.label.ends_with("type");
        known.key().is_none() && !is_tag && !LEXICON.labels.scope.matches(&known.label)
            || !is_tag
                && tool.purpose.deed == Deed::Update
                && !known.member.required
                && !known.is_essential
                && !known.has("scope")
    };
    let is_told = parameters.iter().any(|known| {
        known.is_spoken()
            && known.is_certain()
            && (is_content(known) || tool.purpose.deed == Deed::Create && known.key().is_some())
    });
    let changes = matches!(tool.purpose.deed, Deed::Update | Deed::Create) && tool.purpose.verb != "upload" && !is_told;
    // Another title would make it another record, where there is anything else to change.
    let is_title = |known: &Parameter| pattern!("^(name|title|subject)$").is_match(&known.label) && !known.is_certain();
    if tool.purpose.deed == Deed::Update
        && parameters.iter().any(|known| known.is_spoken() && is_content(known) && !is_title(known))
    {
        let unnoted = |known: &&mut Parameter| {
            let mut slots = tool.asked.iter().flat_map(|phrase| notes::slots(phrase));
            known.member.shape.evidence().phrases.is_empty() && slots.all(|slot| slot != known.name())
        };
        parameters.iter_mut().filter(|known| is_title(known)).filter(unnoted).for_each(Parameter::silence);
    }
    let mut groups: IndexMap<String, Vec<&mut Parameter>> = IndexMap::new();
    for parameter in parameters.iter_mut() {
        let is_open = parameter.is_spoken() || parameter.lacks_values;
        if let Some(group) = parameter
            .member
            .one_of
            .clone()
            .or((changes && is_open && is_content(parameter)).then(|| "content".to_owned()))
        {
            groups.entry(group).or_default().push(parameter);
        }
    }
    for (group, mut members) in
        groups.into_iter().filter(|(_, members)| members.iter().all(|known| !known.is_certain()))
    {
        let first = members
            .iter()
            .find(|known| known.lacks_values)
            .or(members.first())
            .map(|known| Question::of_value(tool, known));
        members.retain(|known| known.is_spoken());
        match &mut members[..] {
            [] => needs.extend(first),
            [only] => only.insist(),
            several => several.iter_mut().take(USUAL_OPTIONS).for_each(|known| known.entry.set("said", group.as_str())),
        }
    }
    needs.dedup();
    needs
}
