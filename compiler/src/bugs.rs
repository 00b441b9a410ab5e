//! Real compilers' mistakes, which can be planted to show that the harness would find them.
//!
//! Each is a [`plant!`] in its pass: delete those lines, and the pass is sound and whole. They are
//! compiled only with the feature `planted-bugs`. Nothing outside that pass can tell which is on.

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

use gen_isa::{Compaction, Instruction, Isa, Type};

use crate::Error;

/// What a pass does wrong here while a bug is planted: `=> statement`, or `=> let name = value` to
/// replace a variable. `if condition` may follow the bug's name.
macro_rules! plant {
    ($bug:ident $(if $condition:expr)? => let $name:ident = $value:expr) => {
        let $name = if plant!(@is $bug) $(&& $condition)? { $value } else { $name };
    };
    ($bug:ident $(if $condition:expr)? => $mistake:expr) => {
        if plant!(@is $bug) $(&& $condition)? {
            $mistake;
        }
    };
    (@is $bug:ident) => {
        cfg!(feature = "planted-bugs") && $crate::Bug::$bug.is_planted()
    };
}
pub(crate) use plant;

macro_rules! bugs {
    ($($pass:literal { $($variant:ident $name:literal $mistake:literal,)* })*) => {
        /// A mistake that `Pipeline::plant` puts into a pass.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Bug { $($(#[doc = $mistake] $variant,)*)* }

        impl Bug {
            /// Every bug, in the order of the passes.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The name on the command line.
            pub const fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            /// The pass that it is in.
            pub const fn pass(self) -> &'static str {
                match self { $($(Self::$variant => $pass,)*)* }
            }

            /// What the pass then does wrong, in a sentence.
            pub const fn mistake(self) -> &'static str {
                match self { $($(Self::$variant => $mistake,)*)* }
            }
        }
    };
}

bugs! {
    "read-spirv" {
        OrderedSwapped "ordered-swapped" "Comparisons of floats that hold for a NaN are taken for those that do not, and the reverse.",
    }
    "inline" {
        InlinedResultShared "inlined-result-shared" "Where a block calls a function twice, the second call gives the result of the first.",
    }
    "generic" {
        SpaceFromTwoEdges "space-from-two-edges" "The space of a phi is inferred from its first two edges alone.",
    }
    "unroll" {
        UnrolledLimitWraps "unrolled-limit-wraps" "The limit of an unrolled loop is moved back by some steps, although that may wrap.",
    }
    "merge-accesses" {
        LoadMergedPastStore "load-merged-past-store" "A load joins an earlier one although a store between them may write its bytes.",
    }
    "reduce-strength" {
        SignedDivisionRoundsDown "signed-division-rounds-down" "A signed division by a power of two becomes a bare shift.",
    }
    "math" {
        LogOfNegative "log-of-negative" "The logarithm of a negative number is whatever its bits lead to, and no NaN.",
    }
    "printf" {
        PrintedVectorPadded "printed-vector-padded" "A vector of three is said to have the four elements that it has room for in memory.",
    }
    "emulate" {
        ShiftCountUnmasked "shift-count-unmasked" "A 64-bit shift looks at the bits of its count above the sixth.",
    }
    "structurize" {
        BackEdgeFromRegionExit "back-edge-from-region-exit" "An edge out of an inner loop is never taken for a back edge of the outer one.",
        IfPolarityAssumed "if-polarity-assumed" "An if's first arm is taken to be the true edge, even where the arms were swapped.",
        FalseSelfLoop "false-self-loop" "A block is trusted to end its loop, although others have since been placed after it.",
        BreakRewriteStaleParent "break-rewrite-stale-parent" "The target of a break from several loops stays under the innermost of them.",
    }
    "out-of-ssa" {
        LoopExitJoinTooNarrow "loop-exit-join-too-narrow" "Whether lanes leave a loop together is judged by its last exit alone.",
        UniformEscapesDivergentLoop "uniform-escapes-divergent-loop" "A value that is uniform in a divergent loop stays uniform after it.",
        UniformCopyInDivergentArm "uniform-copy-in-divergent-arm" "A uniform variable may be overwritten in one arm while the other has yet to read it.",
        UniformCopiesRunTwice "uniform-copies-run-twice" "A loop's phis stay uniform although a divergent `continue` and the latch both copy to them.",
        SwapCheckSkipped "swap-check-skipped" "The scan for interference stops after the first live range.",
    }
    "alias" {
        ReuseIgnoresPhiClass "reuse-ignores-phi-class" "A cast takes over its operand's variable, whatever else is coalesced into that.",
        AliasChainOffset "alias-chain-offset" "An element of a sub-vector gets its own offset at both levels.",
        LiveInsertMarkedDead "live-insert-marked-dead" "An insert is deleted although its scalar could not be put in the slot.",
        ExtractAliasOfPayload "extract-alias-of-payload" "An extract, alone among the cases, does not ask who else holds its place.",
    }
    "select" {
        CopyOrderBlindToAliases "copy-order-blind-to-aliases" "Parallel copies are ordered by the values that they name, not by their registers.",
        SelectResultAssumedInFlag "select-result-assumed-in-flag" "A select of booleans is taken to have left its result in a flag.",
        UniformFlagOneBit "uniform-flag-one-bit" "A uniform compare sets one bit of its flag.",
        VoteReadsInactiveLanes "vote-reads-inactive-lanes" "A uniform compare leaves the bits of disabled lanes as they were, and a scalar reads one.",
        CompareImmediateSignedness "compare-immediate-signedness" "A constant in a signed compare stays unsigned.",
        ModifierFoldedIntoLogicOp "modifier-folded-into-logic-op" "A negation is folded into an `and`, where it means complement.",
    }
    "combine" {
        ForwardedPastOverwrite "forwarded-past-overwrite" "A copy's source is read in its place, although it has since been overwritten.",
    }
    "if-opt" {
        PredicateOnNomask "predicate-on-nomask" "NoMask instructions gain the arm's predicate.",
        PredicatedBodyWritesFlag "predicated-body-writes-flag" "A compare gains the arm's predicate, and so writes the arm's flag.",
        ExpansionClobbersPredicate "expansion-clobbers-predicate" "A step of an expansion loses its own predicate to the arm's.",
        PredicateLeaksPastEndif "predicate-leaks-past-endif" "The rewrite runs on past the `endif`, to the end of the block.",
        IfFlagAssumed "if-flag-assumed" "The body is predicated on a set flag, whichever sense the `if` had.",
        NestedIfNotRejected "nested-if-not-rejected" "An inner `if` passes the scan, and loses its `endif`.",
        NomaskRunsInSkippedArm "nomask-runs-in-skipped-arm" "A NoMask write to a live register runs although no lane takes the arm.",
    }
    "legalize" {
        SplitMovesIndirectBase "split-moves-indirect-base" "The later lanes of an indirect move that is split count from their own part of the source.",
    }
    "schedule" {
        FlagWriteUnordered "flag-write-unordered" "A predicated compare is taken only to read its flag.",
    }
    "regalloc" {
        LoopResultNotLiveThroughout "loop-result-not-live-throughout" "A value for after a loop is live only from its definition.",
        ParkedLanesNotLive "parked-lanes-not-live" "A register is free after its last mention, though lanes wait with it for the next trip.",
        MaskedWriteKills "masked-write-kills" "A predicated write ends the life of the old value.",
        AliasOfPayloadMember "alias-of-payload-member" "A register that is already in one payload joins another.",
        PayloadCopyPointInterval "payload-copy-point-interval" "A payload's temporary is live at its send alone, not from its copy.",
        PayloadOperandIndex "payload-operand-index" "The copies that a send's second payload needs go to its first.",
        PayloadCopyWrongType "payload-copy-wrong-type" "Every copy into a payload is a 32-bit float move.",
        OnlyFirstResultKeepsAlive "only-first-result-keeps-alive" "A message's registers are held only as long as the first is used.",
        SplitInstructionReusesSource "split-instruction-reuses-source" "A result may take the register of a dying source of any layout.",
        PartialWriteSpilledWhole "partial-write-spilled-whole" "A write to part of each lane is spilled as a whole fresh register.",
        SpillMaskMismatch "spill-mask-mismatch" "Send results and upper halves are spilled under a mask that has other lanes.",
        SpillDropsSubregister "spill-drops-subregister" "A spilled destination loses its offset within the register.",
        SpillSlotSharedWhileLive "spill-slot-shared-while-live" "A scratch slot is reused by a range that outlasts, but overlaps, its owner's.",
        SpillKeyTruncated "spill-key-truncated" "The key that orders scratch slots keeps 8 bits of an end point.",
        RepeatedFromChangedSource "repeated-from-changed-source" "A value is computed again from a register that has been written since.",
    }
    "reschedule" {
        AddressRegisterUnordered "address-register-unordered" "An indirect operand does not depend on the writes of a0.",
    }
    "scoreboard" {
        CrossPipeWarMissed "cross-pipe-war-missed" "A write does not wait for a read in another pipe.",
    }
    "encode" {
        JumpOffsetOverflow "jump-offset-overflow" "A branch's distance is cut to 7 bits.",
    }
}

thread_local! {
    /// The bug of the pass that this thread is running.
    static PLANTED: Cell<Option<Bug>> = const { Cell::new(None) };
}

impl Bug {
    /// The oldest instruction set on which it does harm.
    pub fn isa(self) -> Isa {
        let shows = |isa: &Isa| match self {
            Self::ShiftCountUnmasked => !isa.has_type(Type::Q),
            Self::CrossPipeWarMissed => isa.in_order_pipes().len() > 1,
            _ => true,
        };
        Isa::ALL.iter().copied().find(shows).unwrap_or_default()
    }

    pub(crate) fn is_planted(self) -> bool {
        PLANTED.get() == Some(self)
    }

    /// Runs a pass with this bug in it.
    #[cfg(feature = "planted-bugs")]
    pub(crate) fn during<T>(self, pass: impl FnOnce() -> T) -> T {
        /// The bug may well make the pass panic.
        struct Uproot;
        impl Drop for Uproot {
            fn drop(&mut self) {
                PLANTED.set(None);
            }
        }
        PLANTED.set(Some(self));
        let _uproot = Uproot;
        pass()
    }
}

/// The mistake of [`Bug::JumpOffsetOverflow`].
pub(crate) fn with_cut_jumps(isa: Isa, mut code: Vec<Instruction>) -> Result<Vec<u8>, Error> {
    for (here, branch) in (0_u32..).zip(&mut code) {
        let cut = |target: u32| target.wrapping_sub(here).cast_signed() << 25 >> 25;
        branch.labels_mut().for_each(|label| label.0 = here.saturating_add_signed(cut(label.0)));
    }
    gen_isa::encode(isa, &code, Compaction::WherePossible).map_err(|error| Error::IllegalCode {
        spot: crate::Spot::Code(error.instruction),
        instruction: code[error.instruction.0 as usize].to_string(),
        reason: error.problem.to_string(),
    })
}

impl fmt::Display for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is not among [`Bug::ALL`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no bug `{0}`; `genlab check --list-bugs` lists them")]
pub struct UnknownBug(String);

impl FromStr for Bug {
    type Err = UnknownBug;

    fn from_str(name: &str) -> Result<Self, UnknownBug> {
        Self::ALL.iter().copied().find(|bug| bug.name() == name).ok_or(UnknownBug(name.to_owned()))
    }
}
