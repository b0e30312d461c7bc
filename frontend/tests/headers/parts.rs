//! Headers under a prompt, whose module is loaded many times.

use crate::support::*;

#[test]
fn the_state_of_a_header_lasts_from_load_to_load() {
    let source = "
        static long own;
        inline long shared = 10;
        template <class T> struct Count { static inline T value = (test::log(\"once\"), 100); };
        static long next() { static long local = 1000; return ++own + ++shared + ++Count<long>::value + ++local; }";
    at_each_level(source, |world| {
        let mut logs = Vec::new();
        for _ in 0..3 {
            logs.push(world.run(|code| code.call("next", &[]).and_then(|it| code.log(it)))?);
        }
        assert_eq!(logs, ["once 1114", "1118", "1122"]);
        Ok(())
    });
}

#[test]
fn initialisers_survive_a_dropped_part() {
    let source =
        "static Noisy first('a'); extern Noisy absent(); long twice(long x) { return 2 * x; }";
    at_each_level(source, |world| {
        assert_says(
            world.run(|code| code.call("absent", &[]).map(drop)),
            &["absent()"],
        );
        assert_says(
            world.run(|code| code.call("unknown", &[]).map(drop)),
            &["unknown"],
        );
        let log = world.run(|code| {
            let four = code.int(4);
            code.call("twice", &[four]).and_then(|it| code.log(it))
        })?;
        assert_eq!(log, "+a 8");
        Ok(())
    });
}

#[test]
fn a_later_header_adds_overloads_and_definitions() {
    at_each_level(
        "inline long kind(long) { return 1; } template <class T> long late(T);",
        |world| {
            let kind = |code: &mut Code| {
                let zero = code.int(0);
                code.call("kind", &[zero]).and_then(|it| code.log(it))
            };
            assert_eq!(world.run(kind)?, "1");
            world
                .headers
                .resolve(&mut world.module, Form::Call("late"), &[TypeId::INT])?;
            let more = "inline long kind(int) { return late(0); } template <class T> long late(T) { return 2; }";
            world.headers.parse(&mut world.module, more)?;
            assert_eq!(world.run(kind)?, "2");
            Ok(())
        },
    );
}
