UPDATE profiles SET education = 'master''s degree';
