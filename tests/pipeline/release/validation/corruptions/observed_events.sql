UPDATE events SET signal = 'implicit_positive' WHERE origin = 'generated';
