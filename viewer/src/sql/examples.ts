/** Each with the table that it needs. */
export const EXAMPLES: { title: string; table: string; sql: string }[] = [
  {
    title: 'Heaviest kernels',
    table: 'kernels',
    sql: `SELECT name, count(*) AS launches, sum(end_ns - start_ns) AS total_ns,
       round(percentile(end_ns - start_ns, 99)) AS p99_ns
FROM kernels
GROUP BY name
ORDER BY total_ns DESC`,
  },
  {
    title: 'Copy bandwidth',
    table: 'copies',
    sql: `SELECT direction, count(*) AS copies, sum(bytes) AS bytes,
       round(1.0 * sum(bytes) / sum(end_ns - start_ns), 1) AS gb_per_s
FROM copies
GROUP BY direction`,
  },
  {
    title: 'Longest gaps between kernels',
    table: 'kernels',
    sql: `SELECT name AS next_kernel, start_ns,
       start_ns - lag(end_ns) OVER (PARTITION BY process, stream ORDER BY start_ns) AS gap_ns
FROM kernels
ORDER BY gap_ns DESC
LIMIT 20`,
  },
  {
    title: 'Slowest calls',
    table: 'api_calls',
    sql: `SELECT name, start_ns, end_ns - start_ns AS duration_ns
FROM api_calls
ORDER BY duration_ns DESC
LIMIT 20`,
  },
  {
    title: 'Counters',
    table: 'kernel_metrics',
    sql: 'SELECT name, metric, unit, mean, error FROM kernel_metrics',
  },
];
