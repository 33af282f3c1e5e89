#!/bin/sh
# A test runner that prints what `pytest -q` would. Each file under tests/ is a shell script,
# which passes with exit 0 and is skipped with exit 77. What it prints is its parameter.
passed=0 failed=0 skipped=0 marks='' failures=''
for test in tests/*; do
    [ -f "$test" ] || continue
    # shellcheck source=/dev/null
    said=$(. "./$test")
    case $? in
    0) passed=$((passed + 1)) marks=$marks. ;;
    77) skipped=$((skipped + 1)) marks=${marks}s ;;
    *) failed=$((failed + 1)) marks=${marks}F failures="${failures}FAILED $test::test_it[$said] - got $said
" ;;
    esac
done
echo "$marks    [100%]"
summary=''
if [ $failed != 0 ]; then
    printf '==== short test summary info ====\n%s' "$failures"
    summary="$failed failed, "
fi
[ $passed = 0 ] || summary="$summary$passed passed, "
[ $skipped = 0 ] || summary="$summary$skipped skipped, "
echo "${summary%, } in 0.01s"
[ $failed = 0 ]
