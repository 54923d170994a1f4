"""All that a model may learn of the data. It is built by allowing: what no rule here names is not sent."""
