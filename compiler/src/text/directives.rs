//! The comments that say what IR and assembly cannot.

use genlab_ir::ParseError;

use super::{IN_CODE, IN_IR};

/// A text, with its directives.
pub(super) struct Directives<'t> {
    pub text: &'t str,
    pub all: Vec<Directive<'t>>,
}

#[derive(Clone, Copy)]
pub(super) struct Directive<'t> {
    pub line: usize,
    pub key: &'t str,
    pub value: &'t str,
}

pub(super) fn error_at(line: usize, message: impl ToString) -> ParseError {
    ParseError { line, column: 1, message: message.to_string() }
}

impl Directive<'_> {
    pub fn error(self, message: impl ToString) -> ParseError {
        error_at(self.line, message)
    }
}

impl<'t> Directives<'t> {
    pub fn of(text: &'t str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let directive = |(line, text): (usize, &'t str)| {
            let comment =
                [IN_IR, IN_CODE].iter().find_map(|it| text.trim_start().strip_prefix(it))?;
            let rest = comment.strip_prefix('!')?.trim();
            let (key, value) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            Some(Directive { line, key, value: value.trim() })
        };
        Self { text, all: (1..).zip(text.lines()).filter_map(directive).collect() }
    }

    pub fn find(&self, key: &str) -> Option<Directive<'t>> {
        self.all.iter().find(|directive| directive.key == key).copied()
    }

    pub fn require(&self, key: &str) -> Result<Directive<'t>, ParseError> {
        self.find(key)
            .ok_or_else(|| error_at(1, format!("there is no line `{IN_CODE}! {key} ...`")))
    }

    /// Fails if a key is given twice, or is not `known`.
    pub fn admit(&self, known: impl Fn(&str) -> bool) -> Result<(), ParseError> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.all.iter().try_for_each(|&directive @ Directive { key, .. }| match key {
            _ if !seen.insert(key) => Err(directive.error(format!("`{key}` is given twice"))),
            _ if key == "form" || known(key) => Ok(()),
            _ => Err(directive.error(format!("this form has no `{key}`"))),
        })
    }
}
