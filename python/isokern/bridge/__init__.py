"""isokern's bridge to the compilers that live in Python.

A question is a JSON object whose "ask" names it. An answer that is not a success has a "status" and a
"reason", and "fatal" if the process must be replaced. A layout is {"dtype", "shape", "strides", "offset"}.

`bridge.py serve` answers these, on file descriptor 3:

    locate      compiler                                -> version, files, extra
    compile     compiler, file, source, folders, kernel, arch, constants, options, extra_options,
                arguments (layouts; a scalar has a "value", and a tensor map a "box")
                                                        -> cubin (hex), ptx, block, cluster, shared_bytes,
                                                           slots, and a grid where the plan gives none
    precompile  device, series                          -> nothing; Inductor's cache is filled

A slot is one parameter of the compiled kernel: the index of an argument, its own bytes in hex, or an object
that slots.py makes.

`bridge.py worker LIBRARY DEVICE` loads the worker as a library, which asks these through a callback. DEVICE
is PyTorch's name for it, and on "cpu" the graph is a C function that runs the series:

    capture     series, addresses (one for each buffer)
                                                        -> graph, outputs (with addresses), own_kernels, and
                                                           the settings and variables that it has changed
    release                                             -> nothing; what was captured is freed

`bridge.py capture QUESTION ANSWER_FILE` answers one question, for `isokern capture`:

    capture     models (file, name, pattern), backward, whole, operators, out, scratch
                                                        -> for each of the models its regions and left_out,
                                                           or a reason; fills "scratch"

A series has a "kind" ("eager", "compile", "compile_tuned" or "port") and what `isokern show --graph` prints
of its point, with whether that "is_check", and the ranges of its inputs of "indices" and "offsets". A port
also has its "file", "source", "folders" and "constants", its "pattern_file", and in "read_once" the
environment variables that it must not set.
"""
