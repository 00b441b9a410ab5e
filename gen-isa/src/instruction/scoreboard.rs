//! What an instruction waits for, where the compiler and not the hardware tracks dependencies.

/// The software scoreboard's annotation, as in `{I@2,$1.dst}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Annotation {
    /// Waits for an instruction that runs in order.
    pub distance: Option<Distance>,
    /// Waits for an instruction that runs out of order, or names this one.
    pub token: Option<Token>,
}

impl Annotation {
    /// Waits for nothing.
    pub const NONE: Self = Self { distance: None, token: None };
}

/// `@count`: waits until that instruction of a pipe has finished, and so all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distance {
    /// 1 to 7, where 1 is the pipe's latest instruction.
    pub count: u8,
    /// Where it counts.
    pub pipe: DistancePipe,
}

/// The pipe in which a [`Distance`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DistancePipe {
    /// `@n`: the one that [`Isa::inferred_pipe`](crate::Isa::inferred_pipe) gives.
    Inferred,
    /// `A@n`: each of them.
    All,
    /// `F@n`, `I@n`, `L@n` or `M@n`.
    Named(InOrderPipe),
}

/// A pipe whose instructions finish in the order that they were issued in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InOrderPipe {
    /// Floats and halves, or everything where a generation has only one pipe.
    Float,
    /// Integers and branches.
    Integer,
    /// Doubles.
    Long,
    /// `math`.
    Math,
}

impl InOrderPipe {
    /// Every pipe, in the order of their values as `usize`.
    pub const ALL: [Self; 4] = [Self::Float, Self::Integer, Self::Long, Self::Math];
}

/// `$number`: one of a thread's scoreboard entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// Below [`Isa::token_count`](crate::Isa::token_count).
    pub number: u8,
    /// What the instruction does with it.
    pub usage: TokenUse,
}

/// What an instruction does with a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenUse {
    /// `$n`: waits until its last holder has finished, and then holds it.
    Set,
    /// `$n.src`: waits until its holder has read its sources.
    AwaitSources,
    /// `$n.dst`: waits until its holder has written its destination.
    AwaitDestination,
}

/// How later instructions can wait for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Completion {
    /// By a distance, which counts it in this pipe.
    InOrder(InOrderPipe),
    /// By the token that it sets.
    OutOfOrder,
    /// Not at all: it has no result, and no distance counts it.
    Untracked,
}

/// The function of a `sync` instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyncFunction {
    /// `nop`: only carries its annotation.
    Nop,
    /// `allrd`: `$n.src` for each token of an immediate mask, or for all.
    AllRead,
    /// `allwr`: `$n.dst` for each token of an immediate mask, or for all.
    AllWritten,
    /// `flush`: waits until the thread's messages have left the EU.
    Flush,
    /// `fence`: waits for the thread's memory fences.
    Fence,
    /// `bar`: waits at the barrier that the argument names, or at the first.
    Barrier,
    /// `host`: waits for a notification from the host.
    Host,
}
