//! Others' catalogs, as they are published.

use super::{called, originals, passes_a_result_on, sound_dialogues};
use crate::command::{Scratch, reference};

const CATALOGS: [&str; 8] = [
    "anthropic_mail.json",
    "bfcl_file_system.json",
    "bfcl_ticket_api.json",
    "bfcl_trading_bot.json",
    "mcp_compiler_explorer.json",
    "openai_mail.json",
    "openai_slack.json",
    "openapi_petstore.yaml",
];

/// Returns how many of 40 dialogues pass a result on.
fn works_unedited(catalog: &str) -> usize {
    let scratch = Scratch::new();
    scratch.run(&format!("import @reference/catalogs/{catalog} --out shop")).ok();
    let dialogues = sound_dialogues(&scratch, "--test 40");
    assert!(called(&dialogues).len() * 2 >= originals(&scratch).len(), "{catalog}");
    dialogues.iter().filter(|dialogue| passes_a_result_on(dialogue)).count()
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn real_catalogs_with_output_schemas_work_unedited_and_pass_results_on() {
    for catalog in ["bfcl_ticket_api.json", "bfcl_trading_bot.json", "openapi_petstore.yaml"] {
        let passing = works_unedited(catalog);
        assert!(passing >= 20, "{catalog}: {passing}");
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn real_catalogs_of_messages_work_unedited() {
    for catalog in ["anthropic_mail.json", "openai_mail.json", "openai_slack.json"] {
        works_unedited(catalog);
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn real_catalogs_of_files_and_code_work_unedited() {
    for catalog in ["bfcl_file_system.json", "mcp_compiler_explorer.json"] {
        works_unedited(catalog);
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn the_real_catalogs_work_as_one_pack() {
    assert!(CATALOGS.iter().all(|catalog| reference("catalogs").join(catalog).is_file()));
    let (scratch, paths) = (Scratch::new(), CATALOGS.map(|catalog| format!("@reference/catalogs/{catalog}")));
    scratch.run(&format!("import {} --out shop", paths.join(" "))).ok();
    let dialogues = sound_dialogues(&scratch, "--test 100");
    assert!(called(&dialogues).len() * 10 >= originals(&scratch).len() * 7);
}
