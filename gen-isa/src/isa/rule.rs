//! The rules, each documented by the sentence that a violation prints.

macro_rules! rules {
    ($($name:ident $text:literal)*) => {
        /// A condition that legal code meets.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $text] $name,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }

        impl std::fmt::Display for Rule {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(match self { $(Self::$name => $text,)* })
            }
        }
    };
}

/// A set of rules.
#[derive(Clone, Copy)]
pub(crate) struct Rules(u128);

impl Rules {
    pub const fn of(rules: &[Rule]) -> Self {
        match rules {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    #[inline]
    pub const fn contains(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 != 0
    }
}

rules! {
    Encodable "every field must have an encoding"
    Illegal "`illegal` may only pad the end of the code"
    ChannelGroup "the channel offset must be a multiple of the execution size, within 32 channels"
    FlagBounds "the channels must lie within one flag register"

    RegisterBounds "an operand must lie within its register file"
    SubregisterAlignment "a subregister must be aligned to its type"
    NullSource "a source must not be null"
    ImmediatePosition "only the last of one or two sources may be an immediate, or in Align1 the first and last of three"
    ImmediateType "an immediate must not be a byte, nor have 64 bits unless it is the only source"
    AccumulatorSource "only src0 may be an accumulator"
    DwordAccumulator "the accumulator holds eight integer dwords, in acc0"
    TwoAccumulators "a source and a destination must not be different accumulators"
    MathOperand "`math` and `madm` take neither an accumulator nor an indirect operand"
    MathImmediate "src0 of `math` must not be an immediate"
    ControlNeedsSwitch "a write to cr0 needs {Switch}"
    TernarySize "a single lane of a three-source instruction is an Align16 group with one element in its write mask"
    TernaryOperand "three-source operands must be direct general registers, 16-byte aligned unless replicated"
    TernaryRegister "three-source operands must be general registers or accumulators"
    FloatRegister "an instruction with a float result or a double takes no architecture register but an accumulator"

    WidthExceedsSize "the width must not exceed the execution size"
    SingleRowStride "a single row needs a vertical stride of width times horizontal stride"
    WidthOneStride "a width of 1 needs a horizontal stride of 0"
    ScalarStrides "an execution size of 1 needs strides of 0"
    BroadcastWidth "strides of 0 need a width of 1"
    RowCrossesRegister "a row must stay inside one register"
    SpansThreeRegisters "an operand may cover at most two registers"
    AddressPerRow "a region with an address for each row must be an indirect src0, within a0, of at most 16 lanes"
    Align16Stride "an Align16 vertical stride must be 0, 2 or 4"
    DestinationStrideZero "a destination's stride must not be 0"
    NarrowDestinationStride "a destination narrower than the execution type must be strided to at least its size"
    ByteDestinationAlignment "a byte destination must be one of the first two bytes of the execution type"
    NarrowDestinationAlignment "a destination narrower than the execution type must be aligned to its size"
    PackedBytes "only a plain `mov` may write packed bytes"
    HalfConversion "a conversion between integer and half needs a dword-strided destination, which is dword-aligned unless it is bytes"
    VectorImmediate "a vector immediate needs a 16-byte aligned destination with its own element stride"
    AddressPerRowType "a region with an address for each row takes only integers of up to 32 bits"
    FloatRegion "with a float result or a 64-bit operand, a source that is not a scalar must have the start and the stride in bytes of the destination, unless `mov` packs or unpacks halves"
    SubDwordRegion "a source that is packed closer, to under a dword apart, must start as many elements into its register as the destination"
    MathSplit "a `math` destination in two registers must be split evenly between them"

    MissingType "the device does not have this type"
    OperandType "the opcode does not take this type"
    MixedSources "integer and float sources must not mix, nor doubles with other floats"
    MixedFloat "an instruction that mixes half and float has at most one register of floats unless it writes strided halves"
    MixedIndirect "an instruction that mixes half and float needs direct sources"
    MixedMove "a `mov` between half and float has at most 8 lanes unless it writes strided halves"
    MixedMath "`math` that mixes half and float needs its half sources strided"
    MixedAccumulator "a half result that mixes in floats and reads the accumulator needs a stride of 2"
    MixedAlign16 "an Align16 instruction that mixes half and float needs a vertical stride of 4, and no accumulator"
    Align16Widening "an Align16 instruction that widens to 64 bits has at most 2 lanes"
    WideConversion "no instruction converts between a 64-bit type and a byte or a half"
    ShortFloatConversion ":tf32 is made only from :f, and :bf8 converts only to and from :hf"
    BfloatMix "bfloats must mix with floats and nothing else, in at most one register of floats"
    BfloatFactor "the last factor of a product must not be a bfloat"
    BfloatRegion "bfloats must be packed from the start or the middle of a register, or be a result with a stride of 2"
    ByteSource "only src0 may be a byte"
    EqualSizes "the operands of `csel`, and src0 and the result of a rotation, must have one size"
    MathTypes "the operands of `math` must have one type"
    DwordFactor "the last factor of an integer product must not be a dword"
    FactorModifier "in a product of a dword and a narrower integer, the narrower takes no source modifier"
    MultiplyOrder "in a product of a dword and a narrower integer, the dword must be src0"
    TruncatedProduct "a truncated dword product takes neither a condition nor saturation"
    DivideWidth "an integer division has at most 8 lanes"
    HalfMathWidth "`math` on halves has at most 8 lanes"
    SourceModifier "the opcode does not take this source modifier"
    Saturation "the opcode does not saturate"
    MissingCondition "`cmp`, `cmpn` and `csel` need a condition"
    UnwantedCondition "the opcode does not take a condition"
    Selector "`sel` needs either a predicate or a condition"
    UnwantedPredicate "the opcode does not take a predicate"
    UnwantedAccumulator "only an instruction that computes takes {AccWrEn}"
    CarryNeedsAccumulator "`addc` and `subb` need {AccWrEn}"
    MachNeedsAccumulator "`mach` needs {AccWrEn}"
    WaitOperand "`wait` takes one notification register"

    DpasShape "`dpas` has a depth of 8, 1 to 8 rows, and a lane for each dword of a register"
    DpasTypes "`dpas` sums products of small integers in dwords, and those of one float type in floats or that type"
    DpasNarrowSum "`dpas` sums in 32 bits"
    DpasOperand "the operands of `dpas` must be general registers, aligned to a row"

    TokenBounds "a token must be one of those that the thread has"
    MissingToken "an instruction that runs out of order must set a token"
    SendAnnotation "a send that waits for anything must also set a token"
    UnwantedToken "only an instruction that runs out of order may set a token"
    SyncArgument "only `sync.allrd` and `sync.allwr` take tokens, and only `sync.bar` a barrier, as a number or in a flag"
    NamedBarrier "`sync.bar` takes no argument, since a work-group has one barrier"

    PayloadLength "the payload's length must be that of the message"
    ResponseLength "the response's length must be that of the message"
    MissingHeader "the descriptor must announce this message's header"
    NullMessageRegister "a response or second payload that has a length must not be null"
    MessageLanes "the execution size must not exceed the lanes of the message"
    PayloadsOverlap "the two payloads must not overlap"
    ResponseOverlapsAtEnd "a response that reaches the last register must not overlap the payload"
    EndOfThreadPayload "a send that ends the thread takes its payload from the last 16 registers"
    EndOfThreadMessage "the end-of-thread message needs {EOT}, and a send with {EOT} has no response"

    TargetBounds "a branch must go to an instruction"
    TargetDirection "`while` and the UIP of `goto.b` go backward, and other branch targets forward"
    Unbalanced "`if`, `else`, `endif` and loops must nest"
    IfTargets "`if` must go past its `else` and to its `endif`, and `else` to its `endif`"
    IfChannels "`else` and `endif` must have the channels of their `if`"
    LoopExit "the UIP of `break` and `cont` must be the `while` of a loop around them"
    GotoTarget "the UIP of a forward `goto` must be a `join`"
    SkipsWaitingChannels "a JIP must not pass a place where channels may be waiting"
    ScalarJump "`jmpi` must be scalar and NoMask"
    FallsOffEnd "the last instruction must end the thread, return or jump"
}
