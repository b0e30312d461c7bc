//! The model of a C++ program that cxxlift lowers: types, classes, functions and variables.
