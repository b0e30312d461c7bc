//! Random programs with switches, two-sided branches and loops that make calls, for the passes that shape
//! them for the machine.

use super::calls::check;
use super::generate::Random;
use crate::Pass;

const HEAD: &str = "function External @root -> I64\nb0(v0: I64, v1: I64):";

fn operator(random: &mut Random) -> &'static str {
    random.pick(&["Add", "Sub", "Xor", "Mul"])
}

/// A switch that chooses two values, with gaps and ranges among its cases.
fn switch(random: &mut Random) -> String {
    let (mut cases, mut edges, mut next) = (Vec::new(), Vec::new(), random.below(4));
    let same = random.below(3) == 0;
    let mut edge = |random: &mut Random| {
        let mut number = || random.bits() >> random.pick(&[1, 33, 48, 56, 60]);
        let second = if same {
            "v0".into()
        } else {
            number().to_string()
        };
        edges.push(format!("b1({}, {second})", number()));
        edges.len() - 1
    };
    edge(random);
    for _ in 0..3 + random.below(6) {
        cases.push(format!("{next}: edge {}", edge(random)));
        next += random.pick(&[1, 1, 1, 2]);
    }
    if random.below(4) == 0 {
        edges[0] = "b2".into();
    }
    let (cases, edges) = (cases.join(", "), edges.join(", "));
    format!(
        "{HEAD}\nv2: I64 = And v0, 15\nSwitch v2 {{{cases}}}, {edges}
        b1(v3: I64, v4: I64):\nStore [v1+8], v4\nReturn v3
        b2():\nCall @observe(v0)\nReturn 0"
    )
}

/// A branch whose sides compute, load or store, often alike.
fn diamond(random: &mut Random) -> String {
    let (kind, shared) = (random.below(3), operator(random));
    let mut side = |block: u32| {
        let (any, offset) = (operator(random), random.pick(&[8, 16]));
        let (op, base) = (random.pick(&[shared, any]), random.pick(&["v1", "v4"]));
        let (own, number) = (format!("v{block}0"), 1 + random.below(2));
        let (access, passed) = match random.pick(&[kind, kind, kind, 0]) {
            0 => (String::new(), "v0".to_owned()),
            1 => (format!("Store [{base}+{offset}], {own}"), "v2".to_owned()),
            _ => (
                format!("{own}0: I64 = Load [{base}+{offset}]"),
                format!("{own}0"),
            ),
        };
        format!("b{block}():\n{own}: I64 = {op} v0, {number}\n{access}\nJump b3({own}, {passed})")
    };
    let (first, second) = (side(1), side(2));
    format!(
        "{HEAD}\nv2: I64 = And v0, 7\nv3: I64 = Shl v2, 2\nv4: I64 = Add v1, v3
        Store [v4+12], v0\nv5: I8 = ULt v2, 3\nBranch v5, b1, b2\n{first}\n{second}
        b3(v6: I64, v7: I64):\nStore [v1+56], v7\nReturn v6"
    )
}

/// Two loops in a third that makes a call. Some trips of the first make one too, which may throw.
fn loops(random: &mut Random) -> String {
    let [a, b, c, d] = [(); 4].map(|()| operator(random));
    let mut pick = |names: &[&'static str]| random.pick(names);
    let (early, late) = (pick(&["v2", "v4", "v7"]), pick(&["v2", "v7", "v8", "v9"]));
    let (saved, result) = (pick(&["v7", "v9", "v10"]), pick(&["v9", "v12", "v13"]));
    let call = pick(&["Call @observe(v9)", "Call @observe(v2)", ""]);
    format!(
        "{HEAD}\nv2: I64 = And v0, 7\nJump b1(0, v0)
        b1(v3: I64, v4: I64):\nCall @observe(v4)\nJump b2(0, v4)
        b2(v6: I64, v7: I64):\nv8: I64 = Add v6, 1\nv9: I64 = {a} v7, {early}
        Store [v1+8], v6\nv11: I64 = And v9, 2\nBranch v11, b3, b4(v9)
        b3():\nv10: I64 = {b} v9, v6\n{call}\nJump b4({saved})
        b4(v12: I64):\nv13: I64 = {c} v12, {late}\nv14: I8 = ULe v8, v2
        Branch v14, b2(v8, v13), b5(0, {result})
        b5(v15: I64, v16: I64):\nv17: I64 = Add v15, 1\nv18: I64 = Mul v16, v16
        v19: I64 = {d} v18, {late}\nStore [v1+16], v15\nv20: I8 = ULt v19, v17
        Branch v20, b7, b6
        b6():\nv21: I8 = ULe v17, v2\nBranch v21, b5(v17, v19), b7
        b7():\nv22: I64 = Add v3, 1\nv23: I8 = ULt v22, v2\nBranch v23, b1(v22, v19), b8
        b8():\nCall @observe(v13)\nReturn v19"
    )
}

#[test]
fn switches_choose_the_same_from_tables() {
    check(switch, &[Pass::SWITCH_TABLES]);
}

#[test]
fn converted_branches_make_the_same_accesses() {
    check(diamond, &[Pass::IF_CONVERSION]);
}

#[test]
fn loops_keep_their_values_when_those_are_moved() {
    let passes = [
        Pass::LATE_STEPS,
        Pass::CALLER_SAVES,
        Pass::LIVE_RANGE_SPLITTING,
    ];
    check(loops, &passes);
}
