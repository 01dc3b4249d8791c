UPDATE events SET signal = replace(signal, 'implicit', 'explicit');
