//! `-stdlib=libc++`.

use crate::project::Project;

const PROGRAM: &str = r#"
    #include <algorithm>
    #include <atomic>
    #include <coroutine>
    #include <functional>
    #include <iostream>
    #include <map>
    #include <memory>
    #include <stdexcept>
    #include <thread>
    #include <vector>
    std::string describe(std::unique_ptr<std::vector<int>>, std::function<void(int)>);
    struct Task {
      struct promise_type {
        Task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { failure = std::current_exception(); }
      };
      static inline std::exception_ptr failure;
    };
    struct Pause : std::suspend_always {
      static inline std::coroutine_handle<> paused;
      std::coroutine_handle<> await_suspend(std::coroutine_handle<> it) { paused = it; return std::noop_coroutine(); }
    };
    Task fail() { co_await Pause(); std::map<int, int>().at(1); }
    int main() {
      std::atomic<int> sum = 0;
      auto numbers = std::make_unique<std::vector<int>>(100, 1);
      (*numbers)[70] = 5;
      std::cout << std::find(numbers->begin(), numbers->end(), 5) - numbers->begin() << ' ';
      std::thread([&] { std::cout << describe(std::move(numbers), [&](int n) { sum += n; }); }).join();
      fail();
      Pause::paused.resume();
      try { std::rethrow_exception(Task::failure); }
      catch (std::logic_error& error) { std::cout << dynamic_cast<std::out_of_range&>(error).what(); }
      std::cout << ' ' << sum << ' ' << _LIBCPP_VERSION / 10000;
    }"#;

const LIBRARY: &str = r#"
    #include <functional>
    #include <memory>
    #include <string>
    #include <vector>
    std::string describe(std::unique_ptr<std::vector<int>> all, std::function<void(int)> visit) {
      for (int n : *all) visit(n);
      return std::to_string(all->size()) + " ";
    }"#;

#[test]
fn a_program_runs_on_it_beside_clangs_objects() {
    let project = Project::new(&[("a.cpp", PROGRAM), ("l.cpp", LIBRARY)]);
    let printed = project.run(
        "flags='-stdlib=libc++ -std=c++20'
        clang++-22 $flags -c l.cpp
        for more in '-O0 -g --verify-abi' '-O1 --header-cache=cache'; do
          cxxlift $flags $more -c a.cpp 2> verified
          for link in '' -static -static-libstdc++; do cxxlift $flags $link a.o l.o; ./a.out; echo; done
        done
        ! readelf -d a.out | grep 'c++'",
    );
    assert_eq!(printed, "70 100 map::at:  key not found 104 22\n".repeat(6));
}

#[test]
fn what_cannot_go_with_it_is_refused() {
    let project = Project::hello();
    for (flag, cause) in [
        ("--abi=gcc", "g++'s ABI cannot go with '-stdlib=libc++'"),
        ("-fabi-version=17", "the ABI is Clang's"),
        ("--runtime=shims", "'--runtime=shims' cannot go with"),
        ("-fexperimental-relative-c++-abi-vtables", "against libc++"),
        ("-stdlib=other", "the choices are"),
    ] {
        project.refuses(&format!("cxxlift -stdlib=libc++ {flag} hello.cpp"), cause);
    }
    project.run("cxxlift -stdlib=libc++ -stdlib=libstdc++ --abi=gcc hello.cpp");
    project.run("cxxlift -stdlib=libc++ -fexperimental-library hello.cpp");
}
