//! What a pack's dialogues can do, worked out once when it loads.

use super::schema::PackFile;

/// One field for each reason that the generator has to tell packs apart.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    /// The assistant can read, filter, sort and pair what it has fetched, and so go back to an earlier result.
    pub has_cache_tools: bool,
    /// Where few moves are open, the most turns that follow the mix. More would only repeat themselves.
    pub turns_past_mix: Option<usize>,
    /// A list of up to so many rows is read out whole, where that is more than is usual. Nobody could sort or filter it.
    pub longest_whole_list: Option<usize>,
    /// Every turn is a fresh call, so the user seldom asks for the same tool, rows or change again.
    pub avoids_repeats: bool,
    /// Once a scope such as an account has been named, the user says it in each request.
    pub repeats_scope: bool,
    /// No search shows a row that an earlier one showed in another scope.
    pub keeps_rows_in_one_scope: bool,
    /// No two arguments of a call, and no two objects in a list, have the same text.
    pub keeps_values_distinct: bool,
    /// The second of two requests in a turn says all of its values outright.
    pub keeps_pairs_plain: bool,
    /// A search that requires nothing is given a constraint, or it would list a whole table.
    pub narrows_bare_searches: bool,
    /// Where a write has left the record in hand unfit for a tool, or it is of another split, the user names another.
    pub drops_unfit_records: bool,
    /// The user may mistype an id that the conversation has shown.
    pub mistypes_ids_in_view: bool,
    /// Many parameters are ids, modes or options, which are no criteria to change or to give up.
    pub has_options: bool,
    /// A parameter that users always state is worded, and tells two writes apart, as a required one does.
    pub said_is_required: bool,
    /// Each tool has a noun that names its requests and no others.
    pub has_distinct_nouns: bool,
    /// Other text than ids is said with a noun, and needs no quotation marks.
    pub text_has_nouns: bool,
    /// A parameter that ends in `name` singles a record out.
    pub knows_records_by_name: bool,
    /// How often the first, the second and a later optional constraint get a sentence of their own.
    pub apart_shares: [f64; 3],
    /// The user makes one aside at the most.
    pub digresses_once: bool,
    /// What a write returns is worth thanking for.
    pub writes_have_news: bool,
    /// Nobody has chosen its holdouts, so ids, names and titles are held out unless they say otherwise.
    pub holds_out_unasked: bool,
}

impl Style {
    /// A pack that is written for the cache, with its own nouns and phrases.
    const WRITTEN: Self = Self {
        has_cache_tools: true,
        turns_past_mix: None,
        longest_whole_list: None,
        avoids_repeats: false,
        repeats_scope: false,
        keeps_rows_in_one_scope: false,
        keeps_values_distinct: false,
        keeps_pairs_plain: false,
        narrows_bare_searches: true,
        drops_unfit_records: false,
        mistypes_ids_in_view: true,
        has_options: false,
        said_is_required: false,
        has_distinct_nouns: true,
        text_has_nouns: true,
        knows_records_by_name: true,
        apart_shares: [0.15, 0.5, 0.9],
        digresses_once: false,
        writes_have_news: true,
        holds_out_unasked: false,
    };

    /// A pack of tools that were made for something else, whose words come from their definitions.
    const IMPORTED: Self = Self {
        has_cache_tools: false,
        turns_past_mix: Some(3),
        longest_whole_list: Some(10),
        avoids_repeats: true,
        repeats_scope: true,
        keeps_rows_in_one_scope: true,
        keeps_values_distinct: true,
        keeps_pairs_plain: true,
        narrows_bare_searches: false,
        drops_unfit_records: true,
        mistypes_ids_in_view: false,
        has_options: true,
        said_is_required: true,
        has_distinct_nouns: false,
        text_has_nouns: false,
        knows_records_by_name: false,
        apart_shares: [0.0, 0.0, 0.4],
        digresses_once: true,
        writes_have_news: false,
        holds_out_unasked: true,
    };

    pub(super) fn of(written: &PackFile) -> Self {
        if written.builtins.unwrap_or(true) { Self::WRITTEN } else { Self::IMPORTED }
    }
}

impl Default for Style {
    fn default() -> Self {
        Self::WRITTEN
    }
}
