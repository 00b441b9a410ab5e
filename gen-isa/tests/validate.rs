//! Each rule, with code that breaks it and the nearest code that does not.

use gen_isa::Generation::{Xe2, XeHpg, XeLp};
use gen_isa::Rule::*;
use gen_isa::*;

/// A case is code in which `[bad/good]` marks the difference, and `;;` ends a line.
const CASES: &[(Rule, &str)] = &[
    (Encodable, "mov (8) r1<[3/2]>:w r2<8;8,1>:w"),
    (Encodable, "mov (8) r1:ud [0x12345/0x123]:ud {Compacted}"),
    (Illegal, "[illegal/nop]"),
    (ChannelGroup, "mov (16|M[8/16]) r1:d 0:d"),
    (FlagBounds, "(f0.[1/0]) mov (16|M16) r1:d 0:d"),
    (FlagBounds, "cmp (8) (eq)f[2/1].0 null:d r1:d 0:d"),
    (RegisterBounds, "mov (16) r[127/126]:d 0:d"),
    (RegisterBounds, "mov (8) r1:d r[128/127]:d"),
    (RegisterBounds, "mov (1) f0.[2/1]:uw 0:uw"),
    (RegisterBounds, "send (16) r[127/126] r2 0xC 0x04205E00"),
    (RegisterBounds, "call (8) r127.[7/6] end"),
    (SubregisterAlignment, "mov (1) r1:d r2.0[+2/]:d"),
    (NullSource, "mov (8) r1:d [null/r2]:d"),
    (NullSource, "add (1) [r1/null]:uw null<0;1,0>:uw 1:uw"),
    (ImmediatePosition, "add (8) r1:d [1/r3]:d r2:d"),
    (ImmediatePosition, "mad (8) r1:f r2:f r3:f [1.0/r4]:f"),
    (ImmediateType, "add (8) r1:q r4:q 1:[q/d]"),
    (ImmediateType, "mov (8) r1:w 1:[b/w]"),
    (AccumulatorSource, "add (8) r1:d [r2:d acc0/acc0:d r2]:d"),
    (DwordAccumulator, "mul ([16/8]) acc0:d r2:d r4:uw"),
    (DwordAccumulator, "addc ([16/8]) r6:ud r2:ud r4:ud {AccWrEn}"),
    (DwordAccumulator, "mov (8) r1:d acc[1/0]:d"),
    (ControlNeedsSwitch, "or (1) cr0:ud cr0:ud 0x30:uw [/{Switch}]"),
    (TernarySize, "mad (1) r1<[xyzw/1]>:f r2:f r4:f r5:f"),
    (TernaryOperand, "mad (8) r1:f r2.[1/4]:f r4:f r5:f"),
    (TernaryOperand, "mad (8) [acc0/r1]:f r2:f r4:f r5:f"),
    (WidthExceedsSize, "mov ([4/8]) r1:d r2<8;8,1>:d"),
    (SingleRowStride, "mov (8) r1:d r2<[4/8];8,1>:d"),
    (WidthOneStride, "mov (8) r1:d r2<1;1,[1/0]>:d"),
    (ScalarStrides, "mov (1) r1:d r2<[1/0];1,0>:d"),
    (BroadcastWidth, "mov (8) r1:d r2<0;[4/1],0>:d"),
    (RowCrossesRegister, "mov (8) r1:d r2.4<[8;8/4;4],1>:d"),
    (RowCrossesRegister, "mov (8) r1:w r2.6<[8/4];4,1>:w"),
    (SpansThreeRegisters, "mov ([32/16]) r1:d 0:d"),
    (SpansThreeRegisters, "mov (8) r1:d r2<[4/2];1,0>:d"),
    (SpansThreeRegisters, "mad ([16/8]) r2:df r6:df r10:df r14:df"),
    (AddressPerRow, "mov (8) r1:d [r2/r«a0.0»]<1,0>:d"),
    (AddressPerRow, "mov (8) r1:d r«a0.[9/8]»<1,0>:d"),
    (Align16Stride, "mov (8) r1<xy>:f r2<[8/4];wzyx>:f"),
    (DestinationStrideZero, "mov (8) r1<[0/1]>:d 0:d"),
    (NarrowDestinationStride, "mov (8) r1<[1/2]>:w r2:d"),
    (NarrowDestinationStride, "mov (8) r1<[1/4]>:w r4:d"),
    (NarrowDestinationAlignment, "mov (8) r1.[1/2]<2>:w r4:d"),
    (ByteDestinationAlignment, "mov (8) r1.[2/1]<4>:b r4:d"),
    (NarrowDestinationAlignment, "mov (8) r1.1<2>:[w r4:d/hf r4:f]"),
    (PackedBytes, "[add (8) r1:b r2:b 1:w/mov (8) r1:b r2:ub]"),
    (HalfConversion, "mov (8) r1<[1/2]>:hf r2:w"),
    (HalfConversion, "mov (8) r1.[1/0]<2>:w r2:hf"),
    (ByteDestinationAlignment, "mov (8) r1.[2/1]<4>:ub r2:hf"),
    (VectorImmediate, "mov (8) r1.[4/8]:w 0x76543210:v"),
    (VectorImmediate, "mov (4) r1<[2/1]>:f 0x30201000:vf"),
    (MathSplit, "math.inv (8) r1.[2/4]:f r4:f"),
    (OperandType, "and (8) r1:[f/d] r2:d r3:d"),
    (OperandType, "mad (8) [r1:d r2:d r3:d r4:d/r1:f r2:f r3:f r4:f]"),
    (OperandType, "mul (4) r1:q r2:[q/d] r3:d"),
    (OperandType, "math.sqt (4) r1:f r2:[df/f]"),
    (MixedSources, "add (8) r1:f r2:[d/f] r3:f"),
    (MixedFloat, "add ([16/8]) r2:f r4:hf r6:f"),
    (MixedMove, "mov ([16/8]) r2:f r4:hf"),
    (MixedMove, "mov (16) r2<[1/2]>:hf r4:f"),
    (MixedIndirect, "mov (8) r2:f [r«a0.0»/r4]<8;8,1>:hf"),
    (MixedMath, "math.sqt (8) r2:f r4<[8;8,1/16;8,2]>:hf"),
    (MixedMath, "math.pow (8) r2:hf r3:f r4<[1/2];1,0>:hf"),
    (MixedMath, "math.inv (8) r2<2>:[f/hf] r4<8;8,1>:hf"),
    (MixedAccumulator, "add (8) r2<[1/2]>:hf acc0:f r4:f"),
    (MixedAccumulator, "mov (8) r2<[1/2]>:hf acc0:f"),
    (MixedAccumulator, "mac (8) r2<[1/2]>:hf r3:f r4:hf"),
    (MixedAlign16, "add (8) r2<xy>:f r3<4;wzyx>:f r4<[0/4];wzyx>:hf"),
    (MixedAlign16, "[mac/add] (8) r2<xy>:f r3<4;wzyx>:f r4<4;wzyx>:hf"),
    (Align16Widening, "mov ([4/2]) r2<xy>:df r4<4;wzyx>:f"),
    (HalfMathWidth, "math.sqt ([16/8]) r2:hf r4:hf"),
    (TwoAccumulators, "add (8) acc1:f acc[0/1]:f r2:f"),
    (MathOperand, "math.inv (8) r2:f [acc0/r3]:f"),
    (MathOperand, "math.inv (8) [r«a0.0»/r2]<1>:f r3:f"),
    (AddressPerRow, "mov ([32/16]) r1:w r«a0.0»<2,1>:w"),
    (MachNeedsAccumulator, "mach (8) r1:ud r2:ud r3:ud [/{AccWrEn}]"),
    (PayloadsOverlap, "sends (8) null r2 r[2/3] 0x4C a0.0"),
    (WideConversion, "mov (4) r1:df r2:[b/w]"),
    (WideConversion, "mov (1) r1:[hf/f] r2:df"),
    (MultiplyOrder, "mul (8) r1:d [r2:w r3:d/r3:d r2:w]"),
    (TruncatedProduct, "mul (8) (lt)f0.0 r4:[d/q] r2:d r3:d"),
    (DivideWidth, "math.iqot ([16/8]) r2:d r4:d r6:d"),
    (SourceModifier, "and (8) r1:d [(abs)/~]r2:d 1:d"),
    (SourceModifier, "math.irem (8) r1:d [-/]r2:d r3:d"),
    (Saturation, "[and/add] (8) (sat)r1:d r2:d 1:d"),
    (MissingCondition, "cmp (8) [/(eq)f0.0] null:d r2:d 1:d"),
    (UnwantedCondition, "[cbit/not] (8) (eq)f0.0 r1:ud r2:ud"),
    (Selector, "[/(f0.0)] sel (8) r1:d r2:d r3:d"),
    (Selector, "[(f0.0)/] sel (8) (lt)f0.0 r1:d r2:d r3:d"),
    (UnwantedPredicate, "if (8) a a;; a: [(f0.0)/] endif (8) end"),
    (CarryNeedsAccumulator, "addc (8) r1:ud r2:ud r3:ud [/{AccWrEn}]"),
    (WaitOperand, "wait [r1/n0]:ud"),
    (PayloadLength, "send (16) r8 r2 0xC 0x0[2/4]205E00"),
    (PayloadLength, "sends (16) null r2 r4 0x[4/8]C 0x04025E00"),
    (ResponseLength, "send (16) r8 r2 0xC 0x04[1/2]05E00"),
    (MissingHeader, "send (8) r8 r2 0xA 0x021[4/C]0000"),
    (NullMessageRegister, "send (16) [null/r8] r2 0xC 0x04205E00"),
    (NullMessageRegister, "sends (16) null r2 [null/r4] 0x8C 0x04025E00"),
    (MessageLanes, "send ([16/8]) r8 r2 0xC 0x02106E00"),
    (PayloadsOverlap, "sends (16) null r2 r[3/4] 0x8C 0x04025E00"),
    (ResponseOverlapsAtEnd, "send (16) r[126/125] r125 0xC 0x04205E00"),
    (EndOfThreadPayload, "send (8) null r[111/112] 0x27 0x02000010"),
    (EndOfThreadMessage, "send (8) null r112 0x[0/2]7 0x02000010"),
    (TargetBounds, "(W) jmpi [past/end]"),
    (TargetDirection, "a: nop;; while (8) [end/a]"),
    (TargetDirection, "a: nop;; (f0.0) goto[/.b] (8) end a"),
    (Unbalanced, "[endif (8) end/nop]"),
    (Unbalanced, "a: if (8) c c;; b: nop;; while (8) [a/b];; c: endif (8) end"),
    (Unbalanced, "a: if (8) c c;; b: nop;; c: endif (8) d;; d: while (8) [b/a]"),
    (Unbalanced, "a: nop;; b: nop;; while (8) a;; while (8) [b/a]"),
    (IfTargets, "if (8) [b/a] b;; else (8) b b;; a: nop;; b: endif (8) end"),
    (IfTargets, "if (8) [b b/a a];; a: endif (8) b;; b: nop"),
    (IfChannels, "if (16) a a;; a: endif ([8/16]) end"),
    (LoopExit, "a: break (8) b [end/b];; b: while (8) a"),
    (LoopExit, "a: cont (8) b c;; b: nop;; c: while (8) [b/a]"),
    (GotoTarget, "(f0.0) goto (8) a a;; a: [nop/join (8) a]"),
    (
        SkipsWaitingChannels,
        "(f0.0) goto (8) a a;; (f0.1) goto (8) [b/a] b;; a: join (8) b;; b: join (8) b",
    ),
    (SkipsWaitingChannels, "a: if (8) b b;; break (8) [c/b] c;; b: endif (8) c;; c: while (8) a"),
    (ScalarJump, "[/(W)] jmpi end"),
];

const END: &str = "(W) send (8) null r127 0x27 0x02000010";
const XE: &[Generation] = &[XeLp, XeHpg, Xe2];
const FROM_HPG: &[Generation] = &[XeHpg, Xe2];

/// Cases of later generations, each with those that it holds in.
const LATER_CASES: &[(&[Generation], Rule, &str)] = &[
    (XE, Encodable, "mov (8) r1:d 0:d {@[8/7]}"),
    (XE, RegisterBounds, "mov (8) acc[4/0]:f 0.0:f"),
    (XE, RegisterBounds, "mad (8) r1:f r[128/127]:f r3:f r4:f"),
    (XE, ImmediatePosition, "mad (8) r1:w [r2:w 1/1:w r2]:w r3:w"),
    (XE, ImmediatePosition, "bfi2 (8) r1:ud [1:uw/r4:ud] r2:ud r3:ud"),
    (XE, MathImmediate, "math.inv (8) r1:f [1.0/r2]:f SET"),
    (XE, MathOperand, "math.inv (8) r1:f [acc0/r2]:f SET"),
    (XE, TernaryRegister, "mad (1) r1:w [f0/acc0]:w r2:w r3:w"),
    (XE, ByteSource, "add (8) r1:d [r2:d r3:b/r3:b r2:d]"),
    (XE, EqualSizes, "csel (8) (eq)f0.0 r1:d r2:d r3:d r4:[w/d]"),
    (XE, EqualSizes, "rol (8) r1:ud r2:[uw/ud] 1:uw"),
    (XE, DwordFactor, "mul (8) r1:d r2:d r3:[d/w]"),
    (XE, DwordFactor, "mad (8) r1:d r2:d r3:d r4:[d/w]"),
    (XE, FactorModifier, "mul (8) r1:d [r2:d -/-r2:d ]r3:w"),
    (XE, MissingToken, "send.dc0 (8) r1 r2 r3 a0.2 a0.0 [/{$1}]"),
    (XE, UnwantedToken, "mov (8) r1:d 0:d {$1[/.dst]}"),
    (XE, TokenBounds, "sync.allrd ($[16/15])"),
    (XE, SyncArgument, "sync.[nop/allwr] 0x3"),
    (&[XeLp, XeHpg], MissingType, "mov (4) r1:[q/d] 0:d"),
    (&[XeLp, XeHpg], MissingType, "mov (1) r1:f r2:[df/f]"),
    (&[XeLp, XeHpg], MissingToken, "math.inv (8) r1:f r2:f [/{$1}]"),
    (&[XeLp, XeHpg], NamedBarrier, "sync.bar [0x1/null]"),
    (&[XeLp, XeHpg], UnwantedAccumulator, "sync.nop null [{AccWrEn}/]"),
    (&[XeLp, XeHpg], CarryNeedsAccumulator, "addc (8) r1:ud r2:ud r3:ud [/{AccWrEn}]"),
    (&[XeLp, XeHpg], ByteDestinationAlignment, "mov (8) r1.[3/1]<4>:b r4:d"),
    (&[XeLp], MissingType, "mov (8) r1:f r2:[bf/hf]"),
    (&[XeLp], MixedFloat, "add ([16/8]) r1:f r4:hf r6:f"),
    (&[XeLp], DivideWidth, "math.iqot ([16/8]) r1:d r4:d r6:d {$1}"),
    (FROM_HPG, FloatRegion, "mov (4) r1:f r2.[1/0]:f"),
    (FROM_HPG, FloatRegion, "mad (4) r1:f r2:f r3:f r4<[2/0]>:f"),
    (FROM_HPG, FloatRegion, "mov (8) r1:f r2<[1/2];1,0>:w"),
    (FROM_HPG, FloatRegister, "mov (1) r1:[f/ud] f0:ud"),
    (FROM_HPG, AddressPerRowType, "mov (8) r1:d r«a0.0»<1,0>:[f/d]"),
    (FROM_HPG, MathTypes, "math.inv (8) r1:f r2<[2;1,0>:hf/1;1,0>:f] SET"),
    (FROM_HPG, BfloatMix, "mov (8) r1:bf r2:[bf/f]"),
    (FROM_HPG, BfloatFactor, "mul (8) r1:f [r2:f r3:bf/r3:bf r2:f]"),
    (FROM_HPG, BfloatRegion, "add (8) r1:f r2<[0/1];1,0>:bf r3:f"),
    (FROM_HPG, BfloatRegion, "mov (4) r1.[2/1]<2>:bf r2:f"),
    (&[XeHpg], BfloatMix, "mov ([16/8]) r1:bf r2:f"),
    (&[XeHpg], DpasShape, "dpas.8x1 ([16/8]) r1:d r1:d r8:b r20:b {$1}"),
    (&[XeHpg], DpasNarrowSum, "dpas.8x1 (8) r1:[hf/f] r1:f r8:hf r20:hf {$1}"),
    (&[XeHpg], RegisterBounds, "dpas[/w].8x8 (8) r1:d r1:d r10:b r124:b {$1}"),
    (&[Xe2], DpasShape, "dpas.[4/8]x1 (16) r1:d r1:d r8:b r20:b {$1}"),
    (&[Xe2], DpasTypes, "dpas.8x1 (16) r1:f r1:f r8:hf r20:[bf/hf] {$1}"),
    (&[Xe2], DpasTypes, "dpas.8x1 (16) r1:[w/d] null:d r8:u4 r20:b {$1}"),
    (&[Xe2], DpasOperand, "dpas.8x1 (16) r1:f r1:f r8:hf r20.[8/16]:hf {$1}"),
    (&[Xe2], RegisterBounds, "dpas.8x8 (16) r[121/120]:f null:f r8:hf r20:hf {$1}"),
    (&[Xe2], FloatRegion, "mov (8) r1:q r2<[1/2];1,0>:d"),
    (&[Xe2], SubDwordRegion, "mov (8) r1:w r2.[2/1]<2;1,0>:w"),
    (&[Xe2], SubDwordRegion, "mov (8) r1:w r2<[4/2];1,0>:w"),
    (&[Xe2], SubDwordRegion, "mov (8) r1.[2/17]:ub r2.4<4;1,0>:ub"),
    (&[Xe2], ShortFloatConversion, "mov (8) r1:tf32 r2:[d/f]"),
    (&[Xe2], TokenBounds, "nop {$[16/15].dst}"),
    (&[Xe2], UnwantedToken, "math.inv (8) r1:f r2:f [{$1}/]"),
    (&[Xe2], SendAnnotation, "send.dc0 (8) r1 r2 r3 a0.2 a0.0 {Atomic,[$1.dst/$1]}"),
];

fn violations_in(isa: Isa, text: &str) -> Vec<Violation> {
    let assembly = Assembly::parse(isa, text).unwrap_or_else(|error| panic!("{text}\n{error}"));
    validate(isa, assembly.instructions())
}

fn violations(text: &str) -> Vec<Violation> {
    violations_in(Isa::default(), text)
}

/// The bad and the good kernel of a case. Square brackets of assembly text are written `«»`.
fn kernels(case: &str) -> [String; 2] {
    let (before, rest) = case.split_once('[').unwrap();
    let (choices, after) = rest.split_once(']').unwrap();
    <[&str; 2]>::from(choices.split_once('/').unwrap()).map(|choice| {
        let body = format!("{before}{choice}{after}").replace(";;", "\n");
        let body = body.replace('«', "[").replace('»', "]");
        format!("{body}\nend: {END}\npast:")
    })
}

#[test]
fn each_rule_tells_bad_code_from_good() {
    for &(rule, case) in CASES {
        let [bad, good] = kernels(case);
        assert_eq!(violations(&bad).first().map(|violation| violation.rule), Some(rule), "{bad}");
        assert_eq!(violations(&good), [], "{good}");
    }
}

#[test]
fn each_later_rule_tells_bad_code_from_good() {
    for &(generations, rule, case) in LATER_CASES {
        for &generation in generations {
            // `SET` stands for the token that `math` needs while it runs out of order.
            let case = case.replace("SET", if generation == Xe2 { "" } else { "{$1}" });
            let [bad, good] = kernels(&case).map(|text| text.replace(END, "(W) jmpi end"));
            let first = |text| violations_in(generation.into(), text).first().map(|it| it.rule);
            assert_eq!([first(&bad), first(&good)], [Some(rule), None], "{generation:?}: {case}");
        }
    }
}

#[test]
fn only_gen9_keeps_an_indirect_source_from_mixing_half_and_float() {
    let code = "(W) mov (1) r3.1:f r[a0.0]<0;1,0>:hf\nend: (W) jmpi end";
    for &generation in XE {
        assert_eq!(violations_in(generation.into(), code), [], "{generation:?}");
    }
}

#[test]
fn each_rule_has_a_case() {
    let tested = CASES.iter().map(|case| case.0).chain(LATER_CASES.iter().map(|case| case.1));
    let untested = Rule::ALL.iter().filter(|&&rule| tested.clone().all(|tested| tested != rule));
    assert_eq!(untested.collect::<Vec<_>>(), [&FallsOffEnd], "which has a test of its own");
}

#[test]
fn code_must_not_run_off_its_end() {
    let end = "send (8) null r127 0x27 0x02000010";
    assert_eq!(violations(&format!("{end}\nnop\nillegal")), []);
    assert_eq!(violations(&format!("(f0.0) {end}"))[0].rule, FallsOffEnd);
    assert_eq!(violations(&format!("{end}\n(W) mov (8) null:ud 0x1234:ud")), []);
    assert_eq!(violations("mov (8) r1:d 0:d\nillegal")[0].rule, FallsOffEnd);
}

#[test]
fn a_violation_names_the_instruction_and_the_operand() {
    let [bad, _] = kernels("nop;; add (4) r1:d r2:d r3<[8;8/4;4],1>:d");
    let expected = "instruction 1: src1: the width must not exceed the execution size";
    assert_eq!(violations(&bad)[0].to_string(), expected);
}
