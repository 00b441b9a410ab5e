//! The findings that a user knows of: a file with `DEVICE: SIGNATURE` on each line.

use gen_isa::Isa;

use super::tally::Entry;

/// The one version of the format. A file may say so, in a line such as `version 1`.
const VERSION: &str = "1";

/// Failures that are counted, and neither reduced nor held against a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Known(Vec<(Option<Isa>, String)>);

/// A line that names no finding.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:1: {problem}")]
pub struct KnownError {
    line: usize,
    problem: String,
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Known {
    /// Adds the lines of a file.
    ///
    /// # Errors
    /// At the first that is no comment and names no finding.
    pub fn add(&mut self, text: &str) -> Result<(), KnownError> {
        for (line, text) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let (text, fail) = (squeezed(text), |problem| Err(KnownError { line, problem }));
            let parts =
                text.split_once(':').map(|(device, signature)| (device.trim(), signature.trim()));
            match (text.strip_prefix("version "), parts) {
                _ if text.is_empty() || text.starts_with('#') => {}
                (Some(VERSION), _) => {}
                (Some(other), _) => {
                    return fail(format!("this genlab reads version {VERSION}, and not `{other}`"));
                }
                (_, None | Some((_, ""))) => return fail("expected DEVICE: SIGNATURE".into()),
                (_, Some((device, signature))) => match Isa::of_device(device) {
                    None if device != "*" => {
                        return fail(format!("`{device}` is not `*` or a device"));
                    }
                    isa => self.0.push((isa, signature.into())),
                },
            }
        }
        Ok(())
    }

    /// Whether it lists a finding.
    pub fn has(&self, entry: &Entry) -> bool {
        let own = squeezed(&entry.signature);
        self.0
            .iter()
            .any(|(isa, signature)| *signature == own && isa.is_none_or(|it| it == entry.isa))
    }

    /// The line that would list one.
    pub fn line_for(entry: &Entry) -> String {
        format!("{}: {}", entry.isa.device(), squeezed(&entry.signature))
    }
}
