//! Follows the passes of Intel's compiler by the files that it can leave.
//!
//! It writes its LLVM IR before each pass up to `EmitPass`. That pass calls the back end, vISA, which
//! writes its own code before and after each of its passes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use genlab_toolchain::Ocloc;

use crate::compilers::Step;

const BACK_END_CALLER: &str = "EmitPass";
/// It turns the last built-in functions into intrinsics.
const LAST_EARLY_PASS: &str = "igcconvocltocommon";

/// One that leaves those files in a folder.
pub(super) fn dumping(ocloc: Ocloc, folder: &Path) -> Ocloc {
    ocloc
        .variable("IGC_PrintBefore", "all")
        .variable("IGC_DumpToCustomDir", folder)
        .backend_options("-dumpPassesAll")
        .working_folder(folder)
}

/// The name of a pass of the back end.
pub(super) fn in_back_end(pass: &str) -> String {
    format!("vISA {pass}")
}

pub(super) fn steps(folder: &Path) -> io::Result<Vec<Step>> {
    let mut steps = llvm_steps(folder)?;
    let (mut back_end, has_ended) = back_end_steps(folder)?;
    let is_in_back_end =
        !has_ended && steps.last().is_some_and(|last| last.pass == BACK_END_CALLER);
    let last = if is_in_back_end { None } else { steps.pop() };
    steps.append(&mut back_end);
    steps.extend(last);
    Ok(steps)
}

/// The files with an extension, each after its name without that.
fn files(folder: &Path, extension: &str) -> io::Result<Vec<(String, PathBuf)>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let named = paths.collect::<io::Result<Vec<_>>>()?.into_iter().filter_map(|path| {
        Some((path.file_name()?.to_str()?.strip_suffix(extension)?.to_owned(), path))
    });
    let mut files: Vec<_> = named.collect();
    files.sort();
    Ok(files)
}

fn read(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

/// A listing without its comments, and without the metadata that is most of it.
pub(crate) fn code_of(listing: &str) -> impl Iterator<Item = &str> {
    let lines = listing
        .lines()
        .filter(|line| !line.starts_with([';', '!']) && !line.starts_with("attributes #"));
    lines.map(|line| line.split(", !").next().unwrap_or(line))
}

/// From files such as `OCL_asm1f_0129_OPT_before_EarlyCSE.ll`.
fn llvm_steps(folder: &Path) -> io::Result<Vec<Step>> {
    let (mut steps, mut before, mut judged) = (Vec::<Step>::new(), String::new(), 0);
    let mut files = files(folder, ".ll")?;
    // A second attempt, after spills, has another stem and goes on with the numbers.
    files.sort_by_key(|(name, _)| name.split('_').find_map(|part| part.parse::<u32>().ok()));
    for (name, path) in files {
        let Some((_, pass)) = name.split_once("_before_") else { continue };
        let listing = read(&path)?;
        // A pass over loops or over calls is shown only a part, so it shares what the one before did.
        if listing.contains("target datalayout") {
            if code_of(&listing).ne(code_of(&before)) {
                for step in &mut steps[judged..] {
                    (step.has_changed, step.listing) = (true, Some(String::new()));
                }
                steps.last_mut().into_iter().for_each(|last| last.listing = Some(listing.clone()));
            }
            (before, judged) = (listing, steps.len());
        }
        let is_early =
            steps.last().is_none_or(|last| last.is_early && last.pass != LAST_EARLY_PASS);
        steps.push(Step { pass: pass.into(), is_early, has_changed: false, listing: None });
    }
    Ok(steps)
}

/// From files such as `kernel.048.before.regAlloc.g4`. Also says whether the last pass has ended.
fn back_end_steps(folder: &Path) -> io::Result<(Vec<Step>, bool)> {
    let mut files = files(folder, ".g4")?;
    // Each width and each kernel writes over the files of the one before.
    files.sort_by_cached_key(|(_, path)| path.metadata().and_then(|file| file.modified()).ok());
    let (mut steps, mut open) = (Vec::<Step>::new(), None);
    for (name, path) in files {
        if let Some((_, pass)) = name.split_once(".before.") {
            steps.push(Step {
                pass: in_back_end(pass),
                is_early: false,
                has_changed: false,
                listing: None,
            });
            open = Some((format!(".after.{pass}"), read(&path)?));
        } else if let Some((_, before)) = open.take_if(|(ending, _)| name.ends_with(&**ending))
            && let Some(last) = steps.last_mut()
        {
            last.has_changed = instructions(&before).ne(instructions(&read(&path)?));
        }
    }
    Ok((steps, open.is_none()))
}

fn instructions(listing: &str) -> impl Iterator<Item = &str> {
    let lines = listing.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    lines.filter(|line| !line.is_empty())
}
