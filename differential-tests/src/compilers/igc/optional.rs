//! The passes of Intel's compiler that a release build can leave out.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::compilers::switches::Mechanism;

/// A line of `optional.toml`, which says what the fields mean.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OptionalPass {
    pub name: String,
    pub off: Mechanism,
    #[serde(default)]
    pub late: bool,
    #[serde(default)]
    pub waits: bool,
}

pub(super) static OPTIONAL_PASSES: LazyLock<Vec<OptionalPass>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        passes: Vec<OptionalPass>,
    }
    toml::from_str::<Table>(include_str!("optional.toml")).expect("tests read it").passes
});
