//! A compiler that genlab has never heard of is checked, grouped, reduced and stored like any other.

use differential_tests::campaign::{Ledger, Record, Runner, Shard, Trial};
use differential_tests::case::Language;
use differential_tests::compilers::genlab::Genlab;
use differential_tests::compilers::{
    Binary, Checker, Compilation, CompileFailure, Compiler, Origin, Purpose, Toggle,
};
use differential_tests::{Case, CheckError, Configuration, FailureKind, Saved};
use gen_isa::{Assembly, Isa};
use genlab_compiler::{Pass, Pipeline};
use genlab_ir::Op;
use serde_json::{Value, json};

/// genlab's compiler as a black box, with some damage that its one switch turns on.
struct Damaged<D> {
    inner: Genlab,
    damage: D,
}

fn damaged<D: Fn(&[&Case], Binary) -> Compilation>(damage: D) -> Damaged<D> {
    Damaged { inner: Genlab::new(Pipeline::standard()), damage }
}

fn is_on(configuration: &Configuration) -> bool {
    configuration.settings::<Value>().unwrap()["damage"] == true
}

impl<D: Fn(&[&Case], Binary) -> Compilation + Sync> Compiler for Damaged<D> {
    fn name(&self) -> &'static str {
        "third"
    }

    fn language(&self) -> Language {
        Language::Ir
    }

    fn batch_size(&self) -> u64 {
        4
    }

    fn fixed_arguments(&self) -> Vec<String> {
        Vec::new()
    }

    fn configurations(
        &self,
        own: &Configuration,
        _: Origin,
    ) -> Result<Vec<Configuration>, CheckError> {
        Ok(vec![Configuration::new(own.isa).with(json!({"damage": true}))])
    }

    fn arguments(&self, _: &Configuration) -> Vec<String> {
        Vec::new()
    }

    fn features(&self, _: &Configuration, _: bool) -> (&str, Vec<String>) {
        ("switches", Vec::new())
    }

    fn compile(&self, batch: &[&Case], purpose: Purpose) -> Result<Compilation, CheckError> {
        if !is_on(&batch[0].configuration) {
            return Genlab::new(Pipeline::standard()).compile(batch, purpose);
        }
        Ok(self.inner.compile(batch, purpose)?.and_then(|binary| (self.damage)(batch, binary)))
    }

    fn toggles(&self, now: &Configuration) -> Vec<Toggle> {
        let turns_on = !is_on(now);
        let configuration = now.clone().with(json!({"damage": turns_on}));
        vec![Toggle { switch: "damage", turns_on, simplifies: !turns_on, configuration }]
    }
}

/// The tally of a campaign, whose findings are in `folder`.
fn campaign(
    compiler: &dyn Compiler,
    folder: &tempfile::TempDir,
    reduces: bool,
) -> differential_tests::Tally {
    let mut record = Record::new(compiler, Isa::default(), Shard::WHOLE, 0);
    (record.end_seed, record.reduces) = (Some(12), reduces);
    let checker = Checker::new(compiler);
    let mut runner = Runner::new(&checker, Ledger::new(Some(folder.path()), record));
    runner.run(None, |_| {}).unwrap();
    runner.ledger.record.tally
}

fn kind_of(compiler: &dyn Compiler, case: &Case) -> Option<FailureKind> {
    let trial = Trial::of_case(&Checker::new(compiler), case.clone(), Origin::File, None).unwrap();
    trial.finding.map(|(_, finding)| finding.failure.kind)
}

fn empty_kernel() -> Case {
    Case::new("gir 1 kernel k() { entry: return }".parse().unwrap(), [1; 3], [1; 3], Vec::new())
}

#[test]
fn a_crash_is_narrowed_to_its_kernels_and_reduced_and_replays() {
    let has_sum = |case: &&Case| {
        let mut insts = case.kernel.blocks.values().flat_map(|block| &block.insts);
        insts.any(|inst| inst.op == Op::Binary(genlab_ir::Binary::FAdd))
    };
    let compiler = damaged(|batch, binary| match batch.iter().any(has_sum) {
        true => Err(CompileFailure {
            kind: FailureKind::CompilerCrash,
            detail: "oh".into(),
            suspect: 0,
        }),
        false => Ok(binary),
    });
    let folder = tempfile::tempdir().unwrap();
    let tally = campaign(&compiler, &folder, true);
    let [entry] = &tally.findings[..] else { panic!("{:?}", tally.findings) };
    let guilty =
        Vec::from_iter((0..12).filter(|&seed| has_sum(&&Case::portable(Default::default(), seed))));
    assert_eq!((tally.programs, &entry.seeds), (12, &guilty));
    assert!(guilty.len() < 12 && entry.instructions < 10, "{entry:?}");

    let folder = folder.path().join(&entry.folder);
    let report = std::fs::read_to_string(folder.join("report.md")).unwrap();
    assert!(report.contains("- without damage"), "{report}");
    let saved = Saved::load(&folder).unwrap();
    assert!(saved.compiler == "third" && is_on(&saved.case.configuration));
    assert_eq!(kind_of(&compiler, &saved.case), Some(FailureKind::CompilerCrash));
}

#[test]
fn wrong_code_is_grouped_by_the_switch_that_it_needs() {
    let mut compiler = damaged(|_, binary| Ok(binary));
    let drop_stores = Pass::on_ir("wrong", |kernel| {
        kernel
            .blocks
            .values_mut()
            .for_each(|block| block.insts.retain(|inst| inst.op != Op::Store));
        true
    });
    compiler.inner.pipeline.insert_before("expand", drop_stores).unwrap();
    let tally = campaign(&compiler, &tempfile::tempdir().unwrap(), false);
    assert_eq!(tally.passes[0].failed, 12);
    assert!(tally.findings.iter().any(|entry| entry.signature == "wrong-result under damage"));
}

#[test]
fn code_that_breaks_a_rule_is_a_finding_although_it_runs() {
    let kind_after = |first: &str| {
        let compiler = damaged(|batch, mut binary| {
            let first =
                Assembly::parse(batch[0].configuration.isa, first).unwrap().encode().unwrap();
            binary.zebin.kernels[0].code.splice(..0, first);
            Ok(binary)
        });
        kind_of(&compiler, &empty_kernel())
    };
    assert_eq!(kind_after("mov (8|M0) r10.0<2>:w r20.0<8;8,1>:d"), None);
    for illegal in
        ["add (8|M0) r10.0<1>:w r20.0<8;8,1>:d 1:d", "mov (8|M0) r10.0<1>:q r20.0<8;8,1>:b"]
    {
        assert_eq!(kind_after(illegal), Some(FailureKind::IllegalCode), "{illegal}");
    }
}

#[test]
fn a_kernel_that_the_binary_lacks_is_not_blamed_on_the_simulator() {
    let compiler = damaged(|_, binary| Ok(Binary { kernels: vec!["other".into()], ..binary }));
    assert_eq!(kind_of(&compiler, &empty_kernel()), Some(FailureKind::Refused));
}
