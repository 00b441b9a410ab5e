//! What is said of a command that is typed wrongly.

/// A message for whoever typed the command.
pub type Mistake = String;

/// A decimal or hexadecimal number, or else the mistake of its absence.
pub fn number(text: &str) -> Result<u64, Mistake> {
    let text = text.trim();
    let parsed = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.map_err(|_| format!("expected a number, found `{text}`"))
}
