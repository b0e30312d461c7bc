//! Defines what stable Rust cannot: weak functions, and C++ classes with their virtual tables and
//! type information in either format.
//!
//! A class is written `(std "9exception")` or `("10__cxxabiv1" "17__class_type_info")`.

/// A class as the start of a member's mangled name.
macro_rules! scope {
    ((std $name:literal)) => {
        concat!("St", $name)
    };
    (($namespace:literal $name:literal)) => {
        concat!($namespace, $name)
    };
}

/// A class as a mangled type, after a prefix such as `_ZTV`.
macro_rules! mangled {
    ($prefix:literal, (std $name:literal)) => {
        concat!($prefix, "St", $name)
    };
    ($prefix:literal, ($namespace:literal $name:literal)) => {
        concat!($prefix, "N", $namespace, $name, "E")
    };
}

/// The address of an object that the assembler defines.
macro_rules! address_of {
    ($symbol:expr) => {{
        unsafe extern "C" {
            #[link_name = $symbol]
            static OBJECT: u8;
        }
        &raw const OBJECT
    }};
}

/// Assembly for a global symbol in a section of its own, which `--gc-sections` can drop.
#[rustfmt::skip]
macro_rules! definition {
    ($binding:literal $kind:literal $symbol:expr, $section:literal $flags:literal, $($line:expr),+) => {
        concat!(
            ".pushsection ", $section, ".", $symbol, ",\"", $flags, "\",@progbits\n",
            $binding, " ", $symbol, "\n",
            ".type ", $symbol, ",", $kind, "\n",
            ".balign 8\n",
            $symbol, ":\n",
            $($line, "\n",)+
            ".size ", $symbol, ", . - ", $symbol, "\n",
            ".popsection\n",
        )
    };
}

/// Assembly for data that needs no dynamic relocation.
macro_rules! constant {
    ($symbol:expr, $($line:expr),+) => {
        definition!(".globl" "@object" $symbol, ".rodata" "a", $($line),+)
    };
}

/// Assembly for data that holds addresses.
macro_rules! relocated {
    ($symbol:expr, $($line:expr),+) => {
        definition!(".globl" "@object" $symbol, ".data.rel.ro" "aw", $($line),+)
    };
}

/// Assembly for a function that only jumps to another.
macro_rules! jump {
    ($binding:literal, $symbol:expr, $target:literal) => {
        definition!(
            $binding "@function" $symbol, ".text" "ax",
            ".cfi_startproc", "endbr64", concat!("jmp ", $target), ".cfi_endproc"
        )
    };
}

/// Defines the `std::type_info` of a mangled type, as an object of a class of `__cxxabiv1` with
/// these further members.
macro_rules! type_info {
    ($name:expr, $class:literal $(, $member:expr)*) => {
        core::arch::global_asm!(
            constant!(concat!("_ZTS", $name), concat!(".asciz \"", $name, "\"")),
            relocated!(
                concat!("_ZTI", $name),
                concat!(".quad _ZTVN10__cxxabiv1", $class, "E + {address_point}"),
                concat!(".quad _ZTS", $name)
                $(, concat!(".quad ", $member))*
            ),
            address_point = const $crate::vtable::ADDRESS_POINT,
        );
    };
}

/// Defines the virtual table of a class without virtual bases.
#[cfg(not(relative_vtables))]
macro_rules! vtable {
    ($name:expr, $($function:expr),+) => {
        core::arch::global_asm!(relocated!(
            concat!("_ZTV", $name),
            concat!(".quad 0, _ZTI", $name),
            $(concat!(".quad ", $function)),+
        ));
    };
}

/// Defines the virtual table of a class without virtual bases.
#[cfg(relative_vtables)]
macro_rules! vtable {
    ($name:expr, $($function:expr),+) => {
        core::arch::global_asm!(
            concat!(".pushsection .data.rel.ro.cell.", $name, ",\"aw\",@progbits"),
            ".balign 8",
            concat!(".Lcell.", $name, ": .quad _ZTI", $name),
            ".popsection",
            constant!(
                concat!("_ZTV", $name),
                concat!(".long 0, .Lcell.", $name, " - .Lpoint.", $name),
                concat!(".Lpoint.", $name, ":"),
                $(concat!(".long ", $function, "@PLT - .Lpoint.", $name)),+
            ),
        );
    };
}

/// Defines a class with at most one base: its type information, its three destructors, and a
/// virtual table that has the destructors and then `$function`s.
macro_rules! class {
    ($class:tt $(: $base:tt)?, size $size:expr, [$($function:expr),*]) => {
        class!($class $(: $base)?, size $size, destroy |_| (), [$($function),*]);
    };
    ($class:tt $(: $base:tt)?, size $size:expr, destroy $destroy:expr, [$($function:expr),*]) => {
        class!(@type_info $class $($base)?);
        vtable!(
            mangled!("", $class),
            class!(@destructor $class "D1"),
            class!(@destructor $class "D0")
            $(, $function)*
        );
        const _: () = {
            const DESTROY: unsafe fn(*mut u8) = $destroy;

            #[unsafe(export_name = class!(@destructor $class "D2"))]
            unsafe extern "C-unwind" fn base(this: *mut u8) {
                // SAFETY: `this` is an object of the class.
                unsafe { DESTROY(this) }
            }

            #[unsafe(export_name = class!(@destructor $class "D1"))]
            unsafe extern "C-unwind" fn complete(this: *mut u8) {
                // SAFETY: without virtual bases the two destructors do the same.
                unsafe { base(this) }
            }

            #[unsafe(export_name = class!(@destructor $class "D0"))]
            unsafe extern "C-unwind" fn deleting(this: *mut u8) {
                // SAFETY: `this` came from a new-expression.
                unsafe {
                    base(this);
                    $crate::heap::delete_sized(this, $size);
                }
            }
        };
    };
    (@destructor $class:tt $variant:literal) => {
        concat!("_ZN", scope!($class), $variant, "Ev")
    };
    (@type_info $class:tt) => {
        type_info!(mangled!("", $class), "17__class_type_info");
    };
    (@type_info $class:tt $base:tt) => {
        type_info!(
            mangled!("", $class),
            "20__si_class_type_info",
            mangled!("_ZTI", $base)
        );
    };
}

/// Defines functions that a program may define instead. Calling one by its Rust name goes through
/// the symbol, and so reaches the replacement.
macro_rules! replaceable {
    ($(
        $symbol:literal
        $visibility:vis fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block
    )+) => {$(
        unsafe extern "C-unwind" {
            #[link_name = $symbol]
            $visibility fn $name($($parameter: $type),*) $(-> $result)?;
        }

        mod $name {
            use super::*;

            // Ties the declaration to the definition, whether or not the runtime calls it.
            const _: [unsafe extern "C-unwind" fn($($type),*) $(-> $result)?; 2] = [$name, default];

            unsafe extern "C-unwind" fn default($($parameter: $type),*) $(-> $result)? $body

            // A jump and not an alias, since tools such as Valgrind need an address for each.
            core::arch::global_asm!(
                ".hidden {default}",
                jump!(".weak", $symbol, "{default}"),
                default = sym default,
            );
        }
    )+};
}
