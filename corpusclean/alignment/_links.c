/* The aligner's inner loops. Each has a twin in NumPy, in the module that calls it, which explains
 * the work and is the reference. The caller gives the results their room. */

#include "../text/module.h"
#include <math.h>

enum { MOST_TERMS = 32, LONGEST_SPAN = 5 };

static inline double sum_of_logs(const double *terms, Size count) {
    double high = terms[0], sum = 0;
    for (Size at = 1; at < count; at++) high = terms[at] > high ? terms[at] : high;
    for (Size at = 0; at < count; at++) /* -inf less -inf fails the test too */
        if (terms[at] - high > -30) sum += terms[at] == high ? 1 : exp(terms[at] - high);
    return sum > 1 ? high + log(sum) : high;
}

static PyObject *sum_ways(Call *call) {
    const int32_t *others = ARRAY(0);
    const float *odds = ARRAY(1);
    double(*ways)[3] = ARRAY(2);
    double opening = call->floats[3], each = call->floats[4], terms[MOST_TERMS];
    bool backward = call->number;
    Size nodes = LENGTH(2, double[3]) - 1, kinds = LENGTH(1, float) / nodes;
    for (Size step = 0; step < nodes; step++) {
        Size node = backward ? nodes - 1 - step : step;
        double *here = ways[node];
        for (Size kind = 0; kind < kinds; kind++)
            terms[3 + kind] = ways[others[kind * nodes + node]][0] + odds[kind * nodes + node];
        for (int gap = 1; gap < 3; gap++) {
            here[gap] = ways[others[(gap - 1) * nodes + node]][gap] + each;
            terms[gap] = here[gap] + opening;
        }
        terms[0] = here[0];
        terms[0] = here[0] = sum_of_logs(terms, 3 + kinds);
        for (int gap = 1; gap < 3; gap++) terms[1] = here[gap], here[gap] = sum_of_logs(terms, 2);
    }
    Py_RETURN_NONE;
}

static PyObject *sum_matches(Call *call) {
    const uint8_t *levels = ARRAY(0);
    const int64_t *places = ARRAY(1), *firsts = ARRAY(2), *steps = ARRAY(3);
    const float(*weights)[2] = ARRAY(4);
    float(*sums)[LONGEST_SPAN][2] = ARRAY(5);
    Size nodes = LENGTH(3, int64_t);
    for (Size node = 0; node < nodes; node++) {
        int64_t words = firsts[node + 1] - firsts[node], other = node;
        uint8_t best[UINT8_MAX] = {0};
        for (int span = 0; span < LONGEST_SPAN; span++) {
            double hits = 0, slope = 0;
            for (int64_t word = 0; word < words; word++) {
                uint8_t level = other < nodes ? levels[firsts[other] + word] : 0;
                const float *weight = weights[places[firsts[node] + word]];
                best[word] = level = level > best[word] ? level : best[word];
                hits += (float)(level * weight[0]), slope += (float)(level * weight[1]);
            }
            sums[node][span][0] = (float)hits, sums[node][span][1] = (float)slope;
            other = other < nodes ? steps[other] : nodes;
        }
    }
    Py_RETURN_NONE;
}

#define FUNCTIONS(WITH) WITH(sum_ways, "rrwffn") WITH(sum_matches, "rrrrrw")
MODULE(_links, FUNCTIONS)
