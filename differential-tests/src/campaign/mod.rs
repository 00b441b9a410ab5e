//! Campaigns that save their findings, and can be stopped, resumed and split, for any compiler.
//!
//! `trial` checks and stores nothing. The [`Ledger`] stores and checks nothing. A [`Runner`] joins them.

mod bugs;
mod essence;
mod known;
mod ledger;
mod order;
mod record;
mod runner;
mod shard;
mod tally;
mod trial;

pub use known::{Known, KnownError};
pub use ledger::Ledger;
pub use record::Record;
pub use runner::{Progress, Runner};
pub use shard::Shard;
pub use tally::{Entry, FolderState, PassTally, Tally};
pub use trial::{Stop, Trial};
