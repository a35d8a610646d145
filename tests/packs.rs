//! `domain check`, on what an author may get wrong without any other sign.

use crate::command::Scratch;
use crate::generate::attractions;

fn started() -> Scratch {
    let scratch = Scratch::new();
    scratch.run("domain new pack").ok();
    scratch
}

#[test]
fn words_in_a_locale_with_a_region_or_script_are_read_like_any_others() {
    let scratch = started();
    scratch.write("pack/my-recipe.toml", "test = 5");
    for locale in ["pt", "pt-BR", "pt_br", "zh-Hant", "es-419"] {
        let file = format!("pack/{locale}.toml");
        for (words, cause) in
            [("not TOML".into(), format!("{file}:1")), (scratch.read("pack/en.toml"), "no grammar".into())]
        {
            scratch.write(&file, words);
            let ran = scratch.run("domain check pack");
            assert!(ran.status == 1 && ran.out.contains(&cause) && ran.out.contains("1 fault,"), "{}", ran.out);
        }
        assert!(scratch.run(&format!("generate --domain pack --locale {locale}")).refused().contains("no grammar"));
        std::fs::remove_file(scratch.path(&file)).unwrap();
    }
    assert!(!scratch.run("generate --domain pack --locale pt-BR").refused().contains("add pt-BR.toml"));
}

#[test]
fn a_rule_that_nothing_says_is_reported_with_its_line_and_the_nearest_name() {
    let scratch = started();
    let words = scratch.read("pack/en.toml");
    let rules = "\n[rule]\n\"user.serach\" = ['Dig it up.']\nspare = ['x']\nused = ['ok']\n'phrase.criterion' = ['{{ used }}']\n";
    scratch.write("pack/en.toml", format!("{words}{rules}"));
    let (out, line) = (scratch.run("domain check pack").ok().out, words.lines().count() + 3);
    assert!(out.contains(&format!("en.toml:{line}: `user.serach`")) && out.contains("mean `user.search`?"), "{out}");
    assert!(out.contains("`spare`") && out.matches("no phrase uses it").count() == 2, "{out}");
}

#[test]
fn a_pack_is_checked_with_the_users_table() {
    let (scratch, check) = (Scratch::new(), "domain check travel --data attraction=a.csv");
    assert!(scratch.run(check).refused().contains("a.csv"));
    scratch.write("a.csv", attractions(",", ".").replacen("Scenic", "Karaoke", 1));
    let ran = scratch.run(check);
    assert!(ran.status == 1 && ran.out.contains("a.csv, row 3, column `type`"), "{}", ran.out);
    assert!(scratch.run("domain check travel --data sight=a.csv").refused().contains("no entity"));
}
