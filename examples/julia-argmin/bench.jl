# Three ways to find the index of the smallest element. It needs no package.

# Base's argmin is findmin(x)[2]. This is the same, but findmin's loop is compiled on its own.
argmin_noinline(x) = (@noinline findmin(x))[2]

function elapsed_ns(f::F, x) where {F}
    start = time_ns()
    Base.donotdelete(f(x))
    return time_ns() - start
end

# The first call compiles, and so is never the shortest.
report(f, x) = println(nameof(f), ": ", minimum(elapsed_ns(f, x) for _ in 1:10), " ns")

# Unordered, and the same in every run.
const x = [hash(i) / typemax(UInt) for i in 1:512_000]

argmin(x) == findmin(x)[2] == argmin_noinline(x) || error("the three disagree")
foreach(f -> report(f, x), (argmin, findmin, argmin_noinline))
