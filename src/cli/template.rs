use std::io::Write;
use std::path::PathBuf;

use super::Status;
use super::review::require_workbook_name;
use crate::base::error::Result;
use crate::base::output::Outputs;
use crate::engine::pack::Pack;
use crate::interop::authoring::LOCALES;
use crate::interop::authoring::export::Catalog;
use crate::interop::authoring::lint::Rule;
use crate::interop::authoring::workbook::{self, Style};

/// Write a workbook in which to author scenarios, with no JSON to type
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith template --domain defense --locale ko --out scenarios.xlsx")]
pub struct Arguments {
    /// Fill in the tools and tasks of a built-in domain, or of a pack's folder
    #[arg(long, value_name = "D")]
    domain: Option<String>,
    /// The language of the headers, the guide and the tools' descriptions
    #[arg(long, value_parser = LOCALES, default_value = "en")]
    locale: String,
    /// The workbook to write
    #[arg(long, value_name = "FILE.xlsx")]
    out: PathBuf,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
}

pub fn run(Arguments { domain, locale, out, force }: Arguments) -> Result<Status> {
    require_workbook_name(&out)?;
    let pack = domain.as_deref().map(Pack::open).transpose()?;
    let outputs = Outputs::new(pack.iter().flat_map(Pack::paths).collect(), force);
    let catalog = pack.map(|pack| Catalog::for_authors(&pack, &locale)?.entries()).transpose()?.unwrap_or_default();
    let style = Style { locale: &locale, warnings: &Rule::doubtful() };
    workbook::save(&catalog, std::iter::empty(), &outputs, &out, style)?;
    outputs.commit()?;
    let out = out.display();
    writeln!(
        std::io::stdout(),
        "Wrote {out}. Its first sheet says how to fill it in. Then run:\n  turnsmith review {out}"
    )?;
    Ok(Status::Done)
}
