"""Frame and Column: PySpark's interface, recording a plan instead of running one."""
