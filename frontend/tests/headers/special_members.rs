//! The builder's own constructions and assignments, on imported classes.

use crate::support::*;

const SOURCE: &str = "
#include <memory>
#include <mutex>
#include <vector>
struct Extra {
  Extra() {}
  Extra(const Extra&, const Noisy& = 'x') { test::log(\"extra\"); }
  template <class T> Extra& operator=(T&&) { test::log(\"any\"); return *this; }
};
class Guarded {
protected:
  Guarded() { test::log(\"guarded\"); }
  Guarded& operator=(const Guarded&) { test::log(\"assigned\"); return *this; }
};
struct Plain final { int x; };
";

fn holder(world: &mut World, base: &str, fields: &[&str]) -> Result<TypeId> {
    let mut definition = ClassDefinition::new().with_base(world.class(base));
    for (index, field) in fields.iter().enumerate() {
        definition = definition.with_field(Field::new(format!("field{index}"), world.ty(field)));
    }
    let class = world.module.model_mut().declare_class("Holder")?;
    world.module.model_mut().define_class(class, definition)?;
    Ok(class.ty())
}

#[test]
fn implicit_members_use_those_of_imported_parts() {
    at_each_level(SOURCE, |world| {
        let holder = holder(world, "Guarded", &["Noisy", "Extra", "Plain"])?;
        let log = world.run(|code| {
            let first = code.local(holder, |code, place| code.builder.default_initialise(place))?;
            let second = code.local(holder, |code, place| {
                code.builder.copy_construct(place, first)
            })?;
            code.local(holder, |code, place| {
                code.builder.move_construct(place, first)
            })?;
            code.builder.move_assign(first, second)
        })?;
        assert_eq!(
            log,
            "guarded +n cn +x extra -x mn +x extra -x assigned =n any -n -n -n"
        );
        Ok(())
    });
}

#[test]
fn only_what_is_used_is_instantiated() -> Result<()> {
    let mut world = World::new(SOURCE);
    let holder = holder(&mut world, "Noisy", &["std::vector<std::unique_ptr<int>>"])?;
    let moved = world.run(|code| {
        let first = code.local(holder, |code, place| code.builder.value_initialise(place))?;
        code.local(holder, |code, place| {
            code.builder.move_construct(place, first)
        })
        .map(drop)
    })?;
    assert_eq!(moved, "+n mn -n -_");
    let copied = world.run(|code| {
        let [first, second] = [(); 2].map(|()| code.builder.local(holder).unwrap());
        code.builder.copy_construct(second, first)
    });
    assert_says(copied, &["unique_ptr"]);
    Ok(())
}

#[test]
fn what_cxx_deletes_is_unavailable() -> Result<()> {
    let mut world = World::new(SOURCE);
    let holder = holder(&mut world, "Noisy", &["std::mutex"])?;
    let copied = world.run(|code| {
        let [first, second] = [(); 2].map(|()| code.builder.local(holder).unwrap());
        code.builder.copy_construct(second, first)
    });
    assert_says(
        copied,
        &["'Holder' cannot be copy-constructed", "std::mutex"],
    );
    Ok(())
}

#[test]
fn a_holder_is_passed_as_cxx_passes_it() -> Result<()> {
    let mut world = World::new("#include <atomic>\n#include <string>\n#include <utility>");
    for (index, (member, expected)) in [
        ("std::pair<int, float>", Passing::Trivial),
        ("std::pair<int, std::string>", Passing::Indirect),
        ("std::atomic<int>", Passing::Indirect),
    ]
    .into_iter()
    .enumerate()
    {
        let (ty, model) = (world.ty(member), world.module.model_mut());
        let class = model.declare_class(&*format!("Holder{index}"))?;
        model.define_class(
            class,
            ClassDefinition::new().with_field(Field::new("it", ty)),
        )?;
        assert_eq!(model.passing(class), expected, "{member}");
    }
    Ok(())
}
